"""`neural`: speaker vectors from audio, by an ONNX model or a user's function."""
