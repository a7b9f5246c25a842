// The app's source: every request goes to Python through Gradio.

// Names this tab's upload on the server. It is never put in a URL, so a shared link does not share the file.
function visitorKey() {
  const random = () => [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(16).padStart(8, "0")).join("");
  return (sessionStorage.jspaceVisitor ??= random());
}

const element = (selector) => new Promise((resolve) => {
  const look = () => (document.querySelector(selector) ? resolve(document.querySelector(selector)) : requestAnimationFrame(look));
  look();
});

// Pins need the GPU, so they go through Gradio's queue like any model call.
const pins = new Map();
function requestPin(shown, word) {
  return new Promise((resolve, reject) => {
    const ticket = `${Date.now()}-${Math.random()}`;
    pins.set(ticket, (reply) => (reply.error ? reject(new Error(reply.error)) : resolve(reply)));
    JSpace.trigger("pin", { request: JSON.stringify({ ticket, shown, word }) });
  });
}

window.JSpace = {
  go,
  visitorKey,
  feedStage,
  stopStage,
  pinned(text) {
    const reply = JSON.parse(text || "{}");
    pins.get(reply.ticket)?.(reply);
    pins.delete(reply.ticket);
  },
  async mount(body, server, trigger, config) {
    const call = (action) => async (params = {}) => {
      const text = await server.answer({ action, params, visitor: visitorKey() }).catch(() => null);
      const reply = text ? JSON.parse(text) : { error: "The app is not answering. Check that it is still running, then reload." };
      if (reply.error && !reply.blocks) throw new Error(reply.error);
      return reply;
    };
    const runLive = (card) => {
      go({ page: "live" });
      trigger("bring", { prompt: card.prompt, system: card.system ?? "", context: card.context ?? "" });
    };
    JSpace.trigger = trigger;
    const live = config.live ? { runLive, pin: requestPin } : {};
    const requests = { view: call("view"), search: call("search"), card: call("card"), status: call("status") };
    start({ isApp: true, ...config, ...requests, ...live }, await element("#j-top"), body.querySelector("#j-body"));
  },
};
