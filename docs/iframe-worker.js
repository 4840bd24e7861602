// A page that is opened from disk may start no worker, so the site's search runs in a hidden frame.
if (location.protocol === "file:") {
  window.Worker = class {
    constructor(url) {
      this.frame = document.createElement("iframe");
      this.frame.hidden = true;
      this.frame.srcdoc = `<script src="${url}"></script>`;
      this.loaded = new Promise((resolve) => (this.frame.onload = resolve));
      document.body.append(this.frame);
    }

    async postMessage(data) {
      await this.loaded;
      const inner = this.frame.contentWindow;
      inner.postMessage = (answer) => this.onmessage?.({ data: answer });
      inner.onmessage({ data: structuredClone(data) });
    }

    terminate() {
      this.frame.remove();
    }
  };
}
