// What the server sends, as views.py makes it.

type Point = [x: number, y: number];
type Box = [x: number, y: number, w: number, h: number];
type Doubt = [id: number, first: number, last: number, frame: number, why: string];

interface Clip {
  name: string;
  file: string;
  width: number;
  height: number;
  first: number;
  last: number;
  /** When each frame is played, in seconds. */
  playing: number[];
  presets: string[];
}

interface Target {
  id: number;
  label: string;
  colour: string;
  marks: { frame: number; box: Box | null }[];
  pending: [first: number, last: number][];
  version: string;
}

interface Calibration {
  ruler?: { points: Point[]; length: number; unit: string };
  plane?: { corners: Point[]; width: number; height: number; unit: string };
  origin?: Point | number;
}

interface Project {
  revision: number;
  preset: string;
  calibration: Calibration;
  unit: string;
  /** The rate of filming that the user gave, and that which the source records. */
  fps: number | null;
  recordedFps: number | null;
  targets: Target[];
  doubts: Doubt[];
  solved: boolean;
  progress: number | null;
  trackingError: string | null;
  saveError: string | null;
  canUndo: boolean;
  canRedo: boolean;
}

interface ExportState {
  progress: number;
  file: string | null;
  error: string | null;
  warnings: string[];
}
