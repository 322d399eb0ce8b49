// Runs DingTalk's own Stream client against the emulator. It prints a line of JSON for each
// message, answers it by its reply handle, and acknowledges it unless its text is "no ack".
// It ends when its standard input closes.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { DWClient, TOPIC_ROBOT } = require("dingtalk-stream");
const axios = createRequire(require.resolve("dingtalk-stream"))("axios");

const [emulator, clientId, clientSecret] = process.argv.slice(2);
if (new URL(emulator).hostname !== "127.0.0.1") throw new Error("the emulator must be on loopback");

// The client's hosts are constants, so every request is sent to the emulator instead.
axios.interceptors.request.use((/** @type {{url: string, proxy: boolean}} */ request) => {
  const { pathname, search } = new URL(request.url);
  return { ...request, url: emulator + pathname + search, proxy: false };
});

const client = new DWClient({ clientId, clientSecret, autoReconnect: false });
client.registerCallbackListener(TOPIC_ROBOT, async (/** @type {{headers: {messageId: string}, data: string}} */ frame) => {
  const message = JSON.parse(frame.data);
  const text = message.text.content;
  const { data } = await axios.post(message.sessionWebhook, { msgtype: "markdown", markdown: { title: "Echo", text } });
  if (text !== "no ack") client.socketCallBackResponse(frame.headers.messageId, null);
  console.log(JSON.stringify({ frame: frame.headers.messageId, id: message.msgId, sender: message.senderStaffId, errcode: data.errcode }));
});
process.stdin.on("end", () => process.exit()).resume();
await client.getAccessToken();
await client.connect();
