"""The editor in the browser: a server over `Project`, and the page in `static/`."""
