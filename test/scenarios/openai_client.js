// Uses gatewayd through the official client, against the script of TestOpenAIsClientUsesAnAgent.
import assert from "node:assert/strict";
import OpenAI from "openai";

const [baseURL, apiKey] = process.argv.slice(2);
const client = new OpenAI({ baseURL, apiKey });

/** @param {string} content */
const asking = (content) => ({ model: "default", messages: [{ role: /** @type {const} */ ("user"), content }] });

const models = [];
for await (const model of client.models.list()) models.push(model.id);
assert.deepEqual(models, ["default", "poor"]);
assert.equal((await client.models.retrieve("default")).object, "model");

const pixel = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const whole = await client.chat.completions.create({
  model: "default",
  temperature: 0.2,
  messages: [
    { role: "system", content: "BE BRIEF" },
    { role: "assistant", content: "greeting" },
    { role: "user", content: "earlier" },
    { role: "assistant", content: null, tool_calls: [{ id: "c", type: "function", function: { name: "read_file", arguments: '{"path":"notes.txt"}' } }] },
    { role: "user", content: [{ type: "text", text: "describe" }, { type: "image_url", image_url: { url: pixel } }] },
  ],
});
// The last two messages are the note with the time and the request.
assert.equal(whole.choices[0].message.content, "system user assistant user assistant tool user user; brief true; images 1; read false");
assert.equal(whole.choices[0].finish_reason, "stop");
assert.ok(whole.usage && whole.usage.prompt_tokens > 0 && whole.usage.total_tokens > whole.usage.prompt_tokens);

const stream = client.chat.completions.stream({ ...asking("read"), stream_options: { include_usage: true } });
let deltas = 0;
stream.on("content", () => deltas++);
const streamed = await stream.finalChatCompletion();
assert.equal(streamed.choices[0].message.content, "Let me look.\n\nIt says: 在文件里");
assert.ok(deltas > 1 && streamed.usage && streamed.usage.completion_tokens > 0);

const refused = await client.chat.completions.create(asking("write"));
assert.match(refused.choices[0].message.content ?? "", /needs a person's approval/);

await assert.rejects(client.chat.completions.create(asking("fail")), { status: 502, message: /model failed/ });
await assert.rejects(client.chat.completions.create({ ...asking("fail"), stream: true }), { status: 502 });
await assert.rejects(client.chat.completions.stream(asking("look, then fail")).finalChatCompletion(), /model failed/);
await assert.rejects(client.chat.completions.create({ ...asking("hi"), model: "gpt" }), OpenAI.NotFoundError);
await assert.rejects(client.chat.completions.create({ ...asking("hi"), n: 2 }), OpenAI.BadRequestError);
await assert.rejects(new OpenAI({ baseURL, apiKey: "wrong" }).models.list(), OpenAI.AuthenticationError);

await client.chat.completions.create({ ...asking("describe"), model: "poor" });
await assert.rejects(client.chat.completions.create({ ...asking("describe"), model: "poor" }), { status: 429, message: /daily_tokens/ });

for await (const chunk of await client.chat.completions.create({ ...asking("endless"), stream: true })) {
  if (chunk.choices[0].delta.content) break; // which hangs up
}
