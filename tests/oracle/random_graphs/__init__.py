"""Random graphs against ONNX Runtime. docs/testing.md gives the method."""
