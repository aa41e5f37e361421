import http.server
import threading
import time
from contextlib import closing, suppress

import cv2
import numpy as np
import pytest

from accessd.config.settings import CameraSettings
from accessd.core.errors import AccessdError
from accessd.hardware.cameras import open_camera, open_replay
from accessd.hardware.frames import CameraError
from accessd.hardware.recordings import Playback, open_reel
from tests.support import eventually, face, free_port, write_frames

PICAMERA = CameraSettings(source="picamera2")
BLUE, RED = (255, 0, 0), (0, 0, 255)


def flat(level):
    return np.full((48, 64, 3), level, np.uint8)


def number(frame):
    return round(frame.image.mean() / 10)


@pytest.fixture
def flag(pi):
    """Blue, with a red stripe at the left edge that a cropped sensor mode would lose."""
    scene = np.full((480, 640, 3), BLUE, np.uint8)
    scene[:, :40] = RED
    pi.show(scene)


@pytest.mark.parametrize(("width", "height"), [(640, 480), (700, 500), (1920, 1080)])
def test_picamera_gives_the_whole_width_in_bgr_without_padding(flag, width, height):
    with closing(
        open_camera(CameraSettings(source="picamera2", width=width, height=height))
    ) as cam:
        image = [cam.read() for _ in range(6)][-1].image  # more frames than it has buffers
    assert image.shape == (height, width, 3)
    assert (image[:, 0] == RED).all() and (image[:, -1] == BLUE).all()


def test_picamera_takes_the_smallest_full_mode_and_focuses_only_if_it_can(pi, monkeypatch):
    from picamera2 import Picamera2

    open_camera(PICAMERA).close()
    assert Picamera2.last.mode["size"] == (1640, 1232)
    monkeypatch.setattr(Picamera2, "has_autofocus", True)
    open_camera(CameraSettings(source="picamera2", focus_m=0.5)).close()
    assert Picamera2.last.config["controls"]["LensPosition"] == 2


def test_stalled_picamera_fails_and_closes_instead_of_hanging(pi):
    with closing(open_camera(PICAMERA)) as camera:
        (pi.folder / "stall").touch()
        with pytest.raises(CameraError, match="no frames"):
            camera.read()


def test_rotation_is_clockwise(flag):
    with closing(open_camera(CameraSettings(source="picamera2", rotation=90))) as camera:
        image = camera.read().image
    assert image.shape == (640, 480, 3) and (image[0] == RED).all()


@pytest.mark.parametrize(("width", "height", "rotation"), [(640, 480, 0), (1280, 720, 90)])
def test_picameras_lores_is_the_same_view_in_the_same_greys(pi, width, height, rotation):
    pi.show(face("s5", across=0.1))
    wanted = CameraSettings(source="picamera2", width=width, height=height, rotation=rotation)
    with closing(open_camera(wanted)) as camera:
        frame = camera.read(due_s := time.monotonic() + 0.1)
    grey = cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)
    expected = cv2.resize(grey, None, fx=160 / width, fy=160 / width, interpolation=cv2.INTER_AREA)
    assert frame.time_s >= due_s and cv2.absdiff(frame.lores, expected).max() <= 2


@pytest.fixture(params=["folder", "video"])
def recording(request, tmp_path):
    """Twelve frames at ten a second, each as bright as its number."""
    frames = [flat(10 * n) for n in range(12)]
    if request.param == "folder":
        (write_frames(tmp_path / "frames", frames) / "._0.png").write_bytes(b"from a Mac")
        return tmp_path / "frames"
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48))
    for frame in frames:
        video.write(frame)
    video.release()
    return tmp_path / "a.avi"


def test_replay_gives_every_frame_in_order_on_the_recordings_clock(recording):
    frames = list(iter(open_replay(recording, PICAMERA).read, None))
    assert [number(frame) for frame in frames] == list(range(12))
    assert [frame.time_s for frame in frames] == pytest.approx([n / 10 for n in range(12)])


def test_recordings_pass_over_frames_that_are_not_yet_due(recording):
    assert number(open_replay(recording, PICAMERA).read(0.25)) == 3
    assert number(Playback(open_reel(recording), 100, lambda: 100, print).read(100.25)) == 3


def test_playback_waits_for_a_fast_reader_and_drops_frames_for_a_slow_one(recording):
    now = [100.0]
    camera = Playback(open_reel(recording), 100, lambda: now[-1], lambda s: now.append(now[-1] + s))
    assert [number(camera.read()) for _ in range(3)] == [0, 1, 2]
    assert now[-1] == pytest.approx(100.2)
    now.append(100.85)
    assert number(camera.read()) == 8
    now.append(102)
    assert camera.read() is None


def test_bad_recording_is_named(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"not a video")
    for path, message in [("gone", "no video or folder"), ("a.mp4", "damaged"), ("", "no frames")]:
        with pytest.raises(AccessdError, match=message):
            open_reel(tmp_path / path)


@pytest.fixture
def network_camera():
    """Motion JPEG, which takes the same path through OpenCV as RTSP."""

    class Feed(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                while server.level is not None:
                    jpeg = cv2.imencode(".jpg", flat(server.level or 0))[1].tobytes()
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(head.encode() + b"\r\n\r\n" + jpeg + b"\r\n")
                    server.sent += 1
                    time.sleep(0.01)

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Feed)
    server.level, server.sent = 50, 0
    threading.Thread(target=server.serve_forever).start()
    yield server
    server.level = None
    server.shutdown()


def test_stream_gives_the_newest_frame_and_fails_when_the_feed_stops(network_camera):
    source = f"http://127.0.0.1:{network_camera.server_port}/"
    with closing(open_camera(CameraSettings(source=source))) as camera:
        assert number(camera.read()) == 5
        for network_camera.level in (100, 200):
            target = network_camera.sent + 100
            eventually(lambda target=target: network_camera.sent > target)
        assert number(camera.read()) == 20
        network_camera.level = None
        with pytest.raises(CameraError, match="gives no frames"):
            list(iter(camera.read, None))


def test_unreachable_stream_does_not_show_its_password():
    source = f"rtsp://admin:hunter2@127.0.0.1:{free_port()}/live?password=hunter2"
    with pytest.raises(CameraError, match="network camera") as error:
        open_camera(CameraSettings(source=source))
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("content", [b"", b"junk", b"P5 60000 60000 255 "])
def test_damaged_frame_is_named(tmp_path, content):
    (tmp_path / "1.pgm").write_bytes(content)
    with pytest.raises(CameraError, match=r"1\.pgm is damaged"):
        open_replay(tmp_path, PICAMERA).read()


def test_usb_camera_whose_frames_opencv_leaves_flat_gives_pictures(monkeypatch):
    picture = face("s1")

    class Capture:
        isOpened = release = set = lambda *_: True  # noqa: N815

        def get(self, name):
            return {cv2.CAP_PROP_FRAME_WIDTH: 640.0}[name]

        def read(self):
            return True, picture.reshape(1, -1)

    monkeypatch.setattr(cv2, "VideoCapture", lambda _: Capture())
    camera = open_camera(CameraSettings(source="0"))
    assert (camera.read().image == picture).all()
    camera.close()
