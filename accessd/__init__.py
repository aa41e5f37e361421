"""A face-recognition door controller."""

import os

# Both libraries report home unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# OpenCV's and FFmpeg's own warnings repeat ours, and quote stream addresses with their passwords.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
# Our matrices are too small to gain from threads, which would spin between frames.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
