// Plays a bot with WeCom's own client against the emulator. Its arguments are the socket's URL, the bot's id and its secret.
import assert from "node:assert/strict";
import { once } from "node:events";
import { WSClient } from "@wecom/aibot-node-sdk";

const [wsUrl, botId, secret] = process.argv.slice(2);
assert.equal(new URL(wsUrl).hostname, "127.0.0.1");

/**
 * Returns a client that is connecting, and that makes no second attempt.
 * @param {string} secret
 * @returns {WSClient}
 */
function connect(secret) {
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  return new WSClient({ wsUrl, botId, secret, logger, maxReconnectAttempts: 0, maxAuthFailureAttempts: 0 }).connect();
}

/**
 * Waits for an event of the client, after telling the test to cause it.
 * @param {WSClient} client
 * @param {string} event
 */
async function ask(client, event) {
  const arrived = once(client, event);
  console.log(event);
  return (await arrived)[0];
}

const refused = connect(secret + "wrong");
const [failure] = await once(refused, "error");
assert.match(failure.message, /853000/);
refused.disconnect();

const client = connect(secret);
await once(client, "authenticated");

const entered = await ask(client, "event.enter_chat");
await client.replyWelcome(entered, { msgtype: "text", text: { content: "welcome" } });
await assert.rejects(client.replyStream(entered, "s0", "no reply to an event", true), { errcode: 846605 });

const message = await ask(client, "message.mixed");
assert.equal(message.body.quote.text.content, "quoted");
const { url, aeskey } = message.body.mixed.msg_item[1].image;
assert.equal(new URL(url).hostname, "127.0.0.1");
const { buffer, filename } = await client.downloadFile(url, aeskey);

await client.replyStream(message, "s1", "half");
await client.replyStream(message, "s1", "whole", true);
await assert.rejects(client.reply(message, { msgtype: "text", text: { content: "plain" } }), { errcode: 40008 });

const { media_id } = await client.uploadMedia(buffer, { type: "file", filename });
await client.replyMedia(message, "file", media_id);

const card = { card_type: "button_interaction", task_id: "task-1", main_title: { title: "Run it?" }, button_list: [{ text: "Yes", key: "yes" }] };
await client.sendMessage(message.body.from.userid, { msgtype: "template_card", template_card: card });
const click = await ask(client, "event.template_card_event");
assert.equal(click.body.event.template_card_event.event_key, "yes");
const done = { card_type: "text_notice", task_id: "task-1", main_title: { title: "Done" } };
await assert.rejects(client.updateTemplateCard(click, done), { errcode: 42045 });
await client.updateTemplateCard(click, { ...done, card_action: { type: 1, url: "https://example.com" } });

const evicted = once(client, "event.disconnected_event");
const successor = connect(secret);
await Promise.all([evicted, once(successor, "authenticated")]);
await assert.rejects(successor.replyStream(message, "s2", "stale", true), { errcode: 846605 });
await successor.sendMessage(message.body.from.userid, { msgtype: "markdown", markdown: { content: "pushed" } });
successor.disconnect();
