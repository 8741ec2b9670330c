"""Stage scans with a trained model, without PyTorch."""

from deploy.prediction import Prediction
from deploy.predictor import Predictor

__all__ = ["Prediction", "Predictor"]
