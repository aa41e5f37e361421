// The browser's own camera.

export async function turnOn(video) {
  if (!navigator.mediaDevices) throw new Error("A browser gives its camera only to an https page, or to localhost.");
  const wanted = { video: { facingMode: "user", width: { ideal: 960 } } };
  video.srcObject ??= await navigator.mediaDevices.getUserMedia(wanted).catch(() => {
    throw new Error("The camera could not be opened. Allow it for this page, and close other programs that use it.");
  });
  video.hidden = false;
  await video.play();
}

export function snapshot(video) {
  const canvas = Object.assign(document.createElement("canvas"), { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  return new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.92));
}
