"""Turn trained networks into ONNX files and TensorRT engines."""
