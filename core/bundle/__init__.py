"""The model card and folder, and the shipped models. No PyTorch."""
