// Where the data comes from: the server, or the file itself.

class Refusal extends Error {
  constructor({ code, detail }) {
    super(sentence(detail));
    /** Whether the link will never work again. */
    this.final = ["link_ended", "board_not_found"].includes(code);
  }
}

function liveSource(secret) {
  // Addresses are relative, so the page works under any prefix that a proxy adds.
  async function call(path, body) {
    const response = await fetch(`page/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${encodeURIComponent(secret)}` },
      body: JSON.stringify(body),
    });
    const reply = await response.json();
    if (!response.ok) throw new Refusal(reply);
    return reply;
  }
  return {
    front: (seen) => call(seen ? `board?seen=${seen}` : "board"),
    records: () => call("records"),
    version: (number) => call(`versions/${number}`),
    plan: (number) => call(`plans/${number}`),
    grounds: (row, id) => call(`record?id=${encodeURIComponent(id)}`),
    propose: (change, joins) => call("plans", { change, joins }),
  };
}

function fileSource({ front, records, sheets, grounds }) {
  return {
    front: async () => front,
    records: async () => records,
    version: async (number) => sheets[number - 1],
    grounds: async (row) => grounds[row],
  };
}

const contents = JSON.parse(byId("contents").textContent);
const source = contents ? fileSource(contents) : liveSource(location.hash.slice(1));
