"""What is made of the answers: files, measurements, pictures and effects."""
