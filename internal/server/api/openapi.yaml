openapi: 3.1.0
info:
  title: gatewayd
  version: "1"
  description: |
    Every route but `POST /session` and `GET /login` needs the token or a key, as `Authorization: Bearer …`, or a session's cookie.
    A role that lacks the route's right gets 403, and so does a request about a bot that is not the client's. Lists hold only the client's bots.
    Bodies are JSON (`Content-Type: application/json`) of at most 2 MiB; an unknown field is refused.
    Times are RFC 3339. A field that is not `required` is left out when it is empty, zero or false.
    A list with a `next` has more: pass it back as `cursor`.
    Every text from a chat, a model or a tool is untrusted.
servers: [{url: /api/v1}]
security: [{bearer: []}, {cookie: []}]

paths:
  /session:
    post:
      summary: Log in. A login link is `/#token=…`; the page posts that token here and gets the cookie. A key works too.
      security: []
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [token], properties: {token: {type: string}}}}}}
      responses:
        "204": {description: "The cookie is set, for seven days."}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: Who is logged in; 401 if nobody is.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Log out. The session ends on the server, and its open streams with it.
      responses:
        "204": {description: The cookie is cleared.}
        default: {$ref: "#/components/responses/Error"}
  /login:
    get:
      summary: How people sign in. The answer is empty without `http.login`.
      security: []
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                properties:
                  provider: {type: string, enum: [feishu, lark, oidc]}
                  url: {type: string, description: Where a browser begins to sign in.}
  /openapi.yaml:
    get:
      summary: This file.
      responses:
        "200": {description: OK, content: {application/yaml: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}

  /overview:
    get:
      summary: Health and present load.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
        default: {$ref: "#/components/responses/Error"}
  /bots:
    get:
      summary: Bots with their health and queues. The web chat is the bot `web`.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Bot"}}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /agents:
    get:
      summary: Agents. The web chat reaches each of them.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Agent"}}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /activity:
    get:
      summary: Ended turns, those of /v1 too, and their tokens, by when they were asked for, oldest first, with no gaps. The last point is the present hour or day.
      parameters:
        - {name: step, in: query, schema: {type: string, enum: [hour, day], default: hour}}
        - {name: points, in: query, schema: {type: integer, minimum: 1, maximum: 90, default: 24}}
        - {$ref: "#/components/parameters/Bot"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Point"}}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /usage:
    get:
      summary: Model usage, summed. Days and months are oldest first; other rows are by cost and then by tokens, the most first. An unknown parameter is refused.
      parameters:
        - {name: by, in: query, schema: {type: string, enum: [day, month, person, department, model, agent, bot], default: day}}
        - {$ref: "#/components/parameters/Days"}
        - {$ref: "#/components/parameters/Month"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Bot"}
        - {name: q, in: query, description: "Only the rows whose key, name or department holds this text.", schema: {type: string, maxLength: 200}}
        - {name: format, in: query, description: "`csv` has all rows, and takes no limit or cursor.", schema: {type: string, enum: [json, csv], default: json}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
        - {$ref: "#/components/parameters/Cursor"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/UsageReport"}}, text/csv: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /feedback:
    get:
      summary: The ratings that were given in a period, counted by agent and by version of its prompt. An unknown parameter is refused.
      parameters:
        - {$ref: "#/components/parameters/Days"}
        - {$ref: "#/components/parameters/Month"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Bot"}
        - {name: agent, in: query, description: Only this agent's., schema: {type: string}}
        - {name: prompt_version, in: query, description: Only of turns with this prompt., schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/RatingCounts"}}}}
        default: {$ref: "#/components/responses/Error"}
  /feedback/turns:
    get:
      summary: The turns that got a bad rating in a period, the latest first. An unknown parameter is refused.
      parameters:
        - {$ref: "#/components/parameters/Days"}
        - {$ref: "#/components/parameters/Month"}
        - {$ref: "#/components/parameters/From"}
        - {$ref: "#/components/parameters/To"}
        - {$ref: "#/components/parameters/Bot"}
        - {name: agent, in: query, description: Only this agent's., schema: {type: string}}
        - {name: prompt_version, in: query, description: Only of turns with this prompt., schema: {type: string}}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/Cursor"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/RatedTurn"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /prompts/{version}:
    get:
      summary: One version of an agent's system prompt, if one of the client's bots has had an agent with it.
      parameters: [{name: version, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Prompt"}}}}
        default: {$ref: "#/components/responses/Error"}
  /audit:
    get:
      summary: The audit log, newest first. `person` matches whoever acted or was acted on.
      parameters:
        - {$ref: "#/components/parameters/Bot"}
        - {$ref: "#/components/parameters/Person"}
        - {$ref: "#/components/parameters/InChat"}
        - {$ref: "#/components/parameters/Tool"}
        - {$ref: "#/components/parameters/Since"}
        - {$ref: "#/components/parameters/Until"}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/Cursor"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Audit"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /knowledge:
    get:
      summary: The state of each knowledge base.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/KnowledgeBase"}}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /knowledge/search:
    get:
      summary: Searches as an agent does, but whoever the bases are limited to. The best passage comes first.
      parameters:
        - {name: q, in: query, required: true, schema: {type: string, maxLength: 200}}
        - {name: base, in: query, description: Only this base., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 6}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/KnowledgeResults"}}}}
        default: {$ref: "#/components/responses/Error"}

  /names:
    get:
      summary: Finds the people who have written to a bot or rated it, or the groups in which they wrote, with the shortest names first; or the tools that were called lately.
      parameters:
        - {name: q, in: query, description: "A part of the name, in any letter case, or the whole id.", schema: {type: string, maxLength: 200}}
        - {name: kind, in: query, description: "`chat` finds groups, and then direct chats by the name of their person.", schema: {type: string, enum: [person, group, chat, tool], default: person}}
        - {$ref: "#/components/parameters/Bot"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Name"}}, names_pending: {$ref: "#/components/schemas/NamesPending"}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /conversations:
    get:
      summary: Conversations, the most recently active first. A long search may end a page early, even empty, with a `next`.
      parameters:
        - {name: q, in: query, description: "Text that a person or the model wrote, a part of a group's or sender's name, or a chat's or sender's whole id.", schema: {type: string, maxLength: 200}}
        - {name: chat, in: query, description: Only this chat's., schema: {type: string}}
        - {$ref: "#/components/parameters/Bot"}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/Cursor"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Conversation"}}, next: {type: string}, names_pending: {$ref: "#/components/schemas/NamesPending"}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      summary: One conversation.
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}/transcript:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      summary: The latest turns of the current branch, oldest first. `next` leads to earlier ones.
      parameters:
        - {name: at, in: query, description: "An entry. The page has the turns around it instead, even in a branch that was left. `cursor` wins over it.", schema: {type: integer, minimum: 1}}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/Cursor"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Transcript"}}}}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}/tasks:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      summary: The tasks that the conversation has started, by a turn or with `/background`, newest first.
      parameters: [{$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Task"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}/stop:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Stop the open turn and tell its chat. No body.
      parameters:
        - {name: turn, in: query, description: "Stop only this turn, and not one that has begun since.", schema: {type: integer, minimum: 1}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [stopped], properties: {stopped: {type: boolean, description: "False if nothing was running, or another turn was."}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}/fork:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Go on in a new branch from right after an entry. `/resume` returns to the old one. 409 while a turn is open or a message waits.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Position"}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{id}/truncate:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Undo all that follows an entry. 409 while a turn is open or a message waits.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Position"}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}}
        default: {$ref: "#/components/responses/Error"}

  /unanswered:
    get:
      summary: Messages that were ignored, refused or cancelled, or whose turn ended without an answer. Newest first.
      parameters:
        - {name: reason, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/Bot"}
        - {$ref: "#/components/parameters/Person"}
        - {$ref: "#/components/parameters/InChat"}
        - {$ref: "#/components/parameters/Tool"}
        - {$ref: "#/components/parameters/Since"}
        - {$ref: "#/components/parameters/Until"}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/Cursor"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Unanswered"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /undelivered:
    get:
      summary: Replies that were given up, newest first.
      parameters:
        - {$ref: "#/components/parameters/Bot"}
        - {$ref: "#/components/parameters/Person"}
        - {$ref: "#/components/parameters/InChat"}
        - {$ref: "#/components/parameters/Tool"}
        - {$ref: "#/components/parameters/Since"}
        - {$ref: "#/components/parameters/Until"}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/Cursor"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Undelivered"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /undelivered/{id}/resend:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Try a reply again. No body.
      responses:
        "204": {description: It is back in the outbox.}
        default: {$ref: "#/components/responses/Error"}
  /undelivered/{id}/dismiss:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      summary: Delete a reply that was given up, without sending it. Its turn stays `undelivered`. No body.
      responses:
        "204": {description: It is deleted.}
        default: {$ref: "#/components/responses/Error"}

  /waiting:
    get:
      summary: How many tool calls, people and undelivered replies wait for an operator.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [approvals, admissions, undelivered], properties: {approvals: {type: integer}, admissions: {type: integer}, undelivered: {type: integer}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /approvals:
    get:
      summary: Tool calls that wait for approval, oldest first.
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Approval"}}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /approvals/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      summary: Approve or deny. 403 for approving a call that is `deny_only`, 409 if it was decided before or has run out.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [approve], properties: {approve: {type: boolean}}}}}}
      responses:
        "204": {description: Decided.}
        default: {$ref: "#/components/responses/Error"}
  /admissions:
    get:
      summary: People whom the configuration does not list; at most `limit` for each bot.
      parameters:
        - {name: standing, in: query, description: Strangers are those who wait for a decision., schema: {type: string, enum: [stranger, admitted, declined], default: stranger}}
        - {name: q, in: query, description: "A part of the name, or the whole id.", schema: {type: string, maxLength: 200}}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Admission"}}}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Let a person in, or keep them out.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [bot, person, admit], properties: {bot: {type: string}, person: {type: string}, admit: {type: boolean}}}}}}
      responses:
        "204": {description: Decided.}
        default: {$ref: "#/components/responses/Error"}
  /erasures/preview:
    get:
      summary: Count what erasing a person would remove now. It changes nothing.
      parameters:
        - {name: bot, in: query, required: true, schema: {type: string}}
        - {name: person, in: query, required: true, schema: {type: string}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Erasure"}}}}
        default: {$ref: "#/components/responses/Error"}
  /erasures:
    post:
      summary: Erase what is stored about one person. It cannot be undone.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [bot, person], properties: {bot: {type: string}, person: {type: string}}}}}}
      responses:
        "200": {description: What was erased., content: {application/json: {schema: {$ref: "#/components/schemas/Erasure"}}}}
        default: {$ref: "#/components/responses/Error"}
  /messages:
    post:
      summary: Send a text to a chat, or start a turn there as an admin, once for each key. The same key with another body is a 409.
      parameters: [{name: Idempotency-Key, in: header, required: true, schema: {type: string, minLength: 1, maxLength: 200}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Outbound"}}}}
      responses:
        "202": {description: Stored., content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        default: {$ref: "#/components/responses/Error"}

  /chats/{chat}/messages:
    parameters: [{$ref: "#/components/parameters/Chat"}]
    get:
      summary: A web chat's messages, the latest first. Pass the first one's id to `events` as `after` to follow on from there.
      parameters: [{$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/ChatMessage"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Say something in a web chat. Commands such as `/stop` and `/new` work as anywhere. It comes back as a `message` event.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id, text]
              properties:
                id: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$", description: Made up by the client. A repeat is accepted and does nothing.}
                text: {type: string, minLength: 1}
                moa: {type: boolean, description: Ask the agent's configured advisors first.}
                language: {$ref: "#/components/schemas/Language"}
          multipart/form-data:
            schema:
              type: object
              description: The same fields, and files. With a file, the text may be empty.
              required: [id]
              properties:
                id: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
                text: {type: string}
                moa: {type: boolean}
                language: {$ref: "#/components/schemas/Language"}
                file: {type: array, maxItems: 30, items: {type: string, format: binary}, description: "100 MiB in all. Each needs a filename, of up to 255 characters."}
      responses:
        "202": {description: Stored., content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        default: {$ref: "#/components/responses/Error"}
  /chats/{chat}/presses:
    parameters: [{$ref: "#/components/parameters/Chat"}]
    post:
      summary: Press a button that has an `action`, on a card or a preview.
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [action], properties: {action: {type: string, maxLength: 64}, message: {type: integer, description: The id of the card's message.}, language: {$ref: "#/components/schemas/Language"}}}}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {type: object, required: [toast], properties: {toast: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /chats/{chat}/events:
    parameters: [{$ref: "#/components/parameters/Chat"}]
    get:
      summary: A web chat as server-sent events, each with JSON data. 429 if too many streams are open.
      description: |
        First come the stored messages after `Last-Event-ID`, or without it the latest 200; then `ready`; then what happens.

        | event | data | |
        |---|---|---|
        | `message` | ChatMessage | stored; its SSE id is its `id` |
        | `ready` | `{}` | the stream has caught up |
        | `preview` | Preview | the running turn; each replaces the one before; lossy |
        | `preview_end` | `{}` | remove the preview; it comes just before the turn's answer, if there is one |
        | `reset` | `{}` | the last message that the client had is erased or has expired; drop what is shown, and read the chat again |
        | `meter` | Meter | once a second |

        Drop the preview when the stream breaks: it comes again if the turn still runs.
      parameters:
        - {name: Last-Event-ID, in: header, schema: {type: integer}}
        - {name: after, in: query, description: "As `Last-Event-ID`, which wins.", schema: {type: integer}}
      responses:
        "200": {description: OK, content: {text/event-stream: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /chats/{chat}/files/{id}:
    parameters: [{$ref: "#/components/parameters/Chat"}, {$ref: "#/components/parameters/ID"}]
    get:
      summary: The file of the message with this id, always as a download.
      responses:
        "200": {description: OK, content: {application/octet-stream: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /chats/{chat}/files/{id}/{index}:
    parameters:
      - {$ref: "#/components/parameters/Chat"}
      - {$ref: "#/components/parameters/ID"}
      - {name: index, in: path, required: true, description: "The place in the message's `attachments`, from 0.", schema: {type: integer, minimum: 0, maximum: 29}}
    get:
      summary: An attachment of the message with this id, always as a download.
      responses:
        "200": {description: OK, content: {application/octet-stream: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    cookie: {type: apiKey, in: cookie, name: gatewayd_session}
  parameters:
    ID: {name: id, in: path, required: true, schema: {type: integer, minimum: 1}}
    Bot: {name: bot, in: query, description: Only this bot's., schema: {type: string}}
    Days: {name: days, in: query, description: "How many days up to today. A period is given by days, by month, or by from and to.", schema: {type: integer, minimum: 1, maximum: 366, default: 30}}
    Month: {name: month, in: query, description: "A calendar month in `time_zone`, such as 2026-01.", schema: {type: string}}
    From: {name: from, in: query, description: "The first day, in `time_zone`. With only `to`, all days before it count.", schema: {type: string, format: date}}
    To: {name: to, in: query, description: "The last day, which counts too. With only `from`, it is today.", schema: {type: string, format: date}}
    Person: {name: person, in: query, description: Only this person's. It takes an id., schema: {type: string}}
    InChat: {name: chat, in: query, description: Only this chat's. It takes an id., schema: {type: string}}
    Tool: {name: tool, in: query, description: "Only what is about this tool, or belongs to a turn that called it.", schema: {type: string}}
    Since: {name: since, in: query, description: Only from this time on., schema: {type: string, format: date-time}}
    Until: {name: until, in: query, description: Only before this time., schema: {type: string, format: date-time}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
    Cursor: {name: cursor, in: query, schema: {type: string}}
    Chat:
      name: chat
      in: path
      required: true
      description: An agent's name, a dot, and a name that the client makes up. A chat exists from its first message; `/conversations?bot=web` lists them.
      schema: {type: string, pattern: "^[a-z0-9_-]+\\.[A-Za-z0-9_-]{1,64}$"}
  responses:
    Error: {description: Why not., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code: {type: string, description: "The status in words: bad_request, unauthorized, forbidden, not_found, conflict, too_many_requests, …"}
            message: {type: string}
    Session:
      type: object
      required: [person, roles, rights, version]
      properties:
        person: {type: string, description: "The id in transcripts and the audit log: `@operator`, `@key:NAME` or `@member:ID`."}
        name: {type: string}
        roles:
          type: array
          items:
            type: object
            required: [role]
            properties:
              role: {type: string, enum: [viewer, sender, operator, admin]}
              bots: {type: array, items: {type: string}, description: "Without any, the role is for all bots."}
        rights: {type: array, items: {type: string, enum: [authenticated, view, send, complete, chat, operate, govern, administer]}}
        version: {type: string}
    Overview:
      type: object
      required: [version, started, ready, problems, bots, meter, open_turns, pending_approvals]
      properties:
        version: {type: string}
        started: {type: string, format: date-time}
        ready: {type: boolean, description: Whether /readyz answers 200. A failing model is a problem that leaves this true.}
        problems: {type: array, items: {type: string}, description: As /readyz has them. Empty is healthy.}
        bots: {type: array, items: {$ref: "#/components/schemas/Bot"}}
        meter: {$ref: "#/components/schemas/Meter"}
        open_turns: {type: integer}
        pending_approvals: {type: integer}
    Bot:
      type: object
      required: [name, platform, agent, problems, inbox, outbox, undelivered]
      properties:
        name: {type: string}
        platform: {type: string, enum: [feishu, dingtalk, slack, telegram, wecom, web]}
        agent: {type: string}
        problems: {type: array, items: {type: string}, description: Empty is healthy.}
        no_approver: {type: boolean, description: "The bot has neither approvers nor admins, so it refuses a call that needs one."}
        inbox: {$ref: "#/components/schemas/Queue"}
        outbox: {$ref: "#/components/schemas/Queue"}
        undelivered: {$ref: "#/components/schemas/Queue"}
    Queue:
      type: object
      required: [count, oldest_age_ms]
      properties: {count: {type: integer}, oldest_age_ms: {type: integer}}
    Meter:
      type: object
      description: All model calls of the replica that answers.
      required: [tokens_per_second, active_streams]
      properties: {tokens_per_second: {type: number}, active_streams: {type: integer}}
    Agent:
      type: object
      required: [name, model, moa]
      properties:
        name: {type: string}
        model: {type: string}
        moa: {type: boolean, description: It has advisors.}
    Point:
      type: object
      required: [at, turns, failed, tokens]
      properties:
        at: {type: string, format: date-time, description: The start of the hour or day.}
        turns: {type: integer}
        failed: {type: integer, description: "Those of the turns that were neither answered, compressed nor stopped, or whose reply was given up."}
        tokens: {type: integer}
    RatingCounts:
      type: object
      required: [items, from, to]
      properties:
        from: {type: string, format: date}
        to: {type: string, format: date}
        items:
          type: array
          description: By agent, and for each agent the newest prompt first.
          items:
            type: object
            required: [agent, prompt_version, good, bad]
            properties:
              agent: {type: string}
              prompt_version: {type: string}
              prompt_added_at: {type: string, format: date-time}
              good: {type: integer}
              bad: {type: integer}
    RatedTurn:
      type: object
      required: [bot, conversation, turn, agent, prompt_version, ratings]
      properties:
        bot: {type: string}
        conversation: {type: integer}
        turn: {type: integer}
        agent: {type: string}
        prompt_version: {type: string}
        deleted: {type: boolean, description: Retention or an erasure has removed the turn.}
        request: {type: string, description: Its beginning.}
        answer: {type: string, description: Its beginning.}
        ratings:
          type: array
          items:
            type: object
            required: [person, rating, at]
            properties:
              person: {type: string}
              name: {type: string}
              rating: {type: string, enum: [good, bad]}
              reason: {type: string}
              at: {type: string, format: date-time}
    Prompt:
      type: object
      required: [version, text, added_at]
      properties:
        version: {type: string}
        text: {type: string}
        added_at: {type: string, format: date-time, description: When an agent was first configured with it.}
    UsageReport:
      type: object
      required: [items, from, to, rows, total]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/UsageRow"}}
        next: {type: string}
        from: {type: string, format: date}
        to: {type: string, format: date}
        rows: {type: integer, description: Of all pages.}
        total:
          type: object
          description: Of all pages.
          required: [requests, input, cached, output, cost]
          properties: {requests: {type: integer}, input: {type: integer}, cached: {type: integer}, output: {type: integer}, cost: {type: number}}
    UsageRow:
      type: object
      required: [key, requests, input, cached, output, cost]
      properties:
        key: {type: string, description: "The day (2026-01-31), month (2026-01), person's id, department, model, agent or bot. It is empty for erased people, and for no department."}
        bot: {type: string, description: With a person.}
        name: {type: string, description: With a person.}
        department: {type: string, description: "With a person: their last in the period."}
        requests: {type: integer}
        input: {type: integer}
        cached: {type: integer, description: A part of input.}
        output: {type: integer}
        cost: {type: number}
    Audit:
      type: object
      required: [id, at, bot, action]
      properties:
        id: {type: integer}
        at: {type: string, format: date-time}
        bot: {type: string}
        conversation: {type: integer}
        person: {type: string}
        name: {type: string, description: "The person's, if it is known."}
        action: {type: string}
        subject: {type: string}
        subject_name: {type: string, description: Set if the subject is a person or a group whose name is known.}
        chat: {type: string, description: The conversation's.}
        chat_name: {type: string, description: "A group's, or that of a direct chat's person."}
        direct: {type: boolean}
        detail: {type: string}
    Conversation:
      type: object
      required: [id, bot, chat, title, active_at, running, waiting, branch, last_entry]
      properties:
        id: {type: integer}
        bot: {type: string}
        chat: {type: string}
        chat_name: {type: string}
        thread: {type: string}
        person: {type: string, description: Set where each person in a group has a conversation of their own.}
        direct: {type: boolean}
        agent: {type: string, description: Left out if the bot is no longer configured.}
        revision: {type: string, description: "Changes whenever the transcript would be shown differently, as after an erasure. Not in lists."}
        parent: {type: integer, description: Set for a task. The conversation that started it.}
        sender: {$ref: "#/components/schemas/Person", description: Of the latest message.}
        title: {type: string, description: The start of the latest message. It may be empty.}
        match: {type: string, description: "In a search, the words around a hit."}
        match_entry: {type: integer, description: The entry of that hit.}
        active_at: {type: string, format: date-time}
        running: {type: boolean, description: A turn is open.}
        turn: {type: integer, description: The open turn.}
        awaits_approval: {type: boolean, description: The open turn waits for the approval of a call.}
        waiting: {type: integer, description: Messages that no turn has taken yet.}
        branch: {type: integer}
        last_entry: {type: integer}
    Person:
      type: object
      required: [id]
      properties: {id: {type: string}, name: {type: string}, is_bot: {type: boolean}}
    Name:
      type: object
      required: [id]
      properties: {bot: {type: string}, id: {type: string}, name: {type: string}, direct: {type: boolean, description: Marks a direct chat.}}
    NamesPending:
      type: boolean
      description: The platform has not given all names yet, so the same search may soon find more.
    Position:
      type: object
      required: [after]
      properties:
        after: {type: integer, minimum: 0, description: "The last entry to keep, or 0 for none. A turn's `last_entry` keeps that turn; its `id` less one drops it."}
        last_entry: {type: integer, description: "The conversation's, as you last read it. If it has changed since, the answer is 409."}
    Transcript:
      type: object
      required: [items, last_entry]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Turn"}}
        next: {type: string}
        last_entry: {type: integer, description: "The conversation's, when the page was read."}
        later: {type: integer, description: "With `at`: an entry of the turn after the page, to pass as `at`."}
        left_by: {type: string, description: "With `at`: the reason of the jump that left its branch, if that is not the current one."}
    Turn:
      type: object
      description: A turn, or entries between turns, such as a jump.
      required: [id, last_entry, at, took_ms, usage, items]
      properties:
        id: {type: integer, description: Its first entry.}
        last_entry: {type: integer}
        at: {type: string, format: date-time}
        took_ms: {type: integer}
        usage: {$ref: "#/components/schemas/Usage"}
        outcome:
          type: string
          description: Left out between turns, while the turn is open, and if its end was cut off.
          enum: [answered, compressed, stopped, failed, halted, blocked, out_of_steps, out_of_time, out_of_tokens, out_of_room, crashed, set_aside]
        cause: {type: string}
        error: {type: string, description: "What the model's provider said about a failure, without keys."}
        delivery: {type: string, enum: [sending, undelivered], description: "Set if a reply of the turn is still being tried, or was given up."}
        notice: {type: string, description: What the gateway told the person in its own words.}
        items: {type: array, items: {$ref: "#/components/schemas/Item"}}
        agent: {type: string, description: Left out until the turn has ended.}
        prompt_version: {type: string, description: "Of the agent's system prompt; see `/prompts/{version}`."}
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}, description: Those that it started.}
    Task:
      type: object
      required: [id, title, background, started_at, usage, requests, cost]
      properties:
        id: {type: integer, description: Its own conversation.}
        turn: {type: integer, description: The turn that started it. Left out for `/background`.}
        title: {type: string, description: The start of its goal.}
        agent: {type: string, description: Left out if the bot is no longer configured.}
        background: {type: boolean}
        started_at: {type: string, format: date-time}
        ended_at: {type: string, format: date-time}
        outcome: {type: string, description: As a turn's. Left out until it has ended.}
        usage: {$ref: "#/components/schemas/Usage"}
        requests: {type: integer, description: Model calls.}
        cost: {type: number, description: In the currency of the models' prices.}
    Item:
      type: object
      required: [id, kind, at]
      properties:
        id: {type: integer, description: "Its entry. A tool's is that of its result, or until then that of the answer which called it."}
        kind: {type: string, enum: [user, assistant, tool, advice, caption, summary, shrink, clip, setback, omit, jump]}
        at: {type: string, format: date-time}
        took_ms: {type: integer}
        text: {type: string, description: "What was said; a tool's result; a summary; the cause of a setback; the reason for a jump (new, undo, retry, fork, resume, truncate)."}
        html: {$ref: "#/components/schemas/HTML"}
        sender: {type: string, description: user}
        sender_name: {type: string}
        speaker: {type: string, description: "user: their name, in a group"}
        context: {type: string, description: "user: what came with the words, such as a quote"}
        files: {type: array, items: {type: string}, description: "user: attachments; tool: files sent; caption: the image"}
        reasoning: {type: string, description: assistant}
        model: {type: string, description: "assistant, advice"}
        usage: {$ref: "#/components/schemas/Usage"}
        tool: {type: string}
        arguments: {type: string, description: "tool: as the model wrote them, usually JSON"}
        status: {type: string, enum: [pending, started, waiting, ok, failed, denied, blocked, not_run, interrupted, incomplete], description: "tool; `not_run` and `interrupted` if its turn ended before or while it ran; `failed` also of advice; `incomplete` of an assistant"}
        erased: {type: boolean, description: "assistant, tool: the content went with an erased person's words"}
        approved_by: {type: string, description: tool}
        approved_by_name: {type: string}
        verdict:
          type: object
          description: "tool: what the guardrail said"
          properties: {detector: {type: string}, note: {type: string}, halt: {type: boolean}}
        entry: {type: integer, description: "summary, shrink, omit: the last entry covered; clip: the one clipped; jump: the one that it goes on from"}
    Usage:
      type: object
      properties: {input: {type: integer}, cached: {type: integer}, output: {type: integer}, estimated: {type: boolean}}
    Unanswered:
      type: object
      required: [id, at, bot, chat, message, sender, state, reason]
      properties:
        id: {type: integer}
        at: {type: string, format: date-time}
        bot: {type: string}
        chat: {type: string}
        chat_name: {type: string}
        direct: {type: boolean}
        message: {type: string, description: The platform's id for it.}
        conversation: {type: integer}
        sender: {$ref: "#/components/schemas/Person"}
        text: {type: string, description: Its start. The words of an ignored or refused message are mostly not kept.}
        state: {type: string, enum: [ignored, refused, cancelled, done]}
        reason:
          type: string
          description: |
            ignored: not_mentioned, from_bot, too_many_hops.
            refused: not_allowed, no_right, stale_command, not_a_command, queue_full, too_fast, too_long, unreadable, empty, damaged, no_route.
            cancelled: recalled, stopped.
            done: the turn's outcome.
    Erasure:
      type: object
      required: [found, conversations, turns, summaries, quotes, answers, tasks, messages, memories, schedules, schedules_kept]
      properties:
        found: {type: boolean, description: False if nothing is stored under this id. Such an erasure leaves no row in the audit log.}
        name: {type: string, description: "The person's, in a preview."}
        conversations: {type: integer, description: "The person's own, deleted whole."}
        turns: {type: integer, description: "The person's, in shared conversations."}
        summaries: {type: integer}
        quotes: {type: integer, description: "Others' requests and tool results that quote or forward the person, or quote the bot after it had seen their words."}
        answers: {type: integer, description: "Others' turns in which what the bot wrote is blanked, because it had the person's words in view."}
        tasks: {type: integer, description: "Others' tasks that had those words in view."}
        messages: {type: integer}
        memories: {type: integer}
        schedules: {type: integer}
        schedules_kept: {type: integer, description: "Others' schedules that the bot worded with those words in view. They stay."}
        replies: {type: integer, description: Unsent replies. Not in a preview.}
        files: {type: integer, description: Files in shared workspaces. Not in a preview.}
        overwritten: {type: boolean, description: "The database's files no longer hold the bytes. Not in a preview."}
    Undelivered:
      type: object
      required: [id, bot, chat, text, error, created_at, failed_at]
      properties:
        id: {type: integer}
        bot: {type: string}
        chat: {type: string, description: Or the person whose direct chat it was for.}
        chat_name: {type: string}
        direct: {type: boolean}
        recipient: {$ref: "#/components/schemas/Person", description: "Whom it was addressed to, or whose message it answers."}
        damaged: {type: boolean, description: "It cannot be read, and so can only be dismissed."}
        conversation: {type: integer}
        text: {type: string, description: Its start.}
        error: {type: string}
        created_at: {type: string, format: date-time}
        failed_at: {type: string, format: date-time}
    Approval:
      type: object
      required: [id, bot, conversation, requester, tool, arguments, deny_only, created_at, expires_at]
      properties:
        id: {type: string}
        bot: {type: string}
        conversation: {type: integer}
        requester: {type: string}
        requester_name: {type: string}
        chat: {type: string}
        chat_name: {type: string, description: "A group's, or that of a direct chat's person."}
        direct: {type: boolean}
        tool: {type: string}
        arguments: {type: string, description: "Laid out for reading, with invisible characters spelt out."}
        deny_only: {type: boolean, description: Only the requester can confirm the call. Here it can be denied but not approved.}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
    Admission:
      type: object
      required: [bot, person, standing]
      properties:
        bot: {type: string}
        person: {type: string}
        name: {type: string}
        standing: {type: string, enum: [stranger, admitted, declined]}
        decided_by: {type: string}
        decided_by_name: {type: string}
        refused_at: {type: string, format: date-time}
    Outbound:
      type: object
      description: Give `chat` or `user`, and `text` or `prompt`. A prompt needs a chat.
      required: [bot]
      properties:
        bot: {type: string}
        chat: {type: string}
        user: {type: string, description: For the bot's direct chat with this person.}
        thread: {type: string, description: A topic of the chat.}
        reply_to: {type: string, description: A message to answer. Feishu needs one to post in a topic.}
        text: {type: string, description: Markdown for the bot to say as it is.}
        mentions: {type: array, maxItems: 5, items: {type: string}, description: "Ids of members of the group whom `text` notifies."}
        prompt: {type: string, description: A request to the chat's agent. Only the answer is shown there.}
    Receipt:
      type: object
      required: [state]
      properties:
        state: {type: string, enum: [queued, waiting, taken, done, refused, cancelled], description: "`queued` for a text; else how the message stands."}
        reason: {type: string}
        conversation: {type: integer}
        duplicate: {type: boolean}
        not_mentioned: {type: array, items: {type: string}, description: "Those of `mentions` who were not found in the group. The text is sent all the same."}
    Language: {type: string, enum: [en, zh], description: "The language of the gateway's own words, such as cards and the replies to commands. Without it they follow what the person writes."}
    ChatMessage:
      type: object
      required: [id, role, at]
      properties:
        id: {type: integer}
        role: {type: string, enum: [user, bot]}
        at: {type: string, format: date-time}
        client_id: {type: string, description: The `id` that a user's message was posted with.}
        text: {type: string, description: Markdown.}
        html: {$ref: "#/components/schemas/HTML"}
        file: {type: object, required: [name, size], properties: {name: {type: string}, size: {type: integer}}, description: "Download it from `/chats/{chat}/files/{id}`."}
        attachments:
          type: array
          description: The files of a user's message. Download each from `/chats/{chat}/files/{id}/{index}`.
          items: {type: object, required: [name, size], properties: {name: {type: string}, size: {type: integer}}}
        card: {$ref: "#/components/schemas/Card"}
        replaces: {type: integer, description: The id of the message whose card this one's overwrites. Show it as a new one if that is not at hand.}
    KnowledgeBase:
      type: object
      required: [name, description, documents, skipped, chunks, syncing, problems, skipped_documents]
      properties:
        name: {type: string}
        description: {type: string}
        documents: {type: integer, description: Those that were read.}
        skipped: {type: integer}
        chunks: {type: integer}
        embedded: {type: integer, description: The chunks that have a vector. Absent without an embedding model.}
        synced_at: {type: string, format: date-time, description: When a sync last reached its end.}
        syncing: {type: boolean, description: A later sync has begun.}
        problems: {type: array, items: {type: string}, description: "What the last sync could not list, read or embed."}
        skipped_documents:
          type: array
          description: The first 1,000.
          items: {type: object, required: [source, reason], properties: {source: {type: string}, reason: {type: string}}}
    KnowledgeResults:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Passage"}}
        failed_stages:
          type: array
          description: What the search went on without. The daemon's log has the causes.
          items: {type: string, enum: [embedding, rerank, permission, index]}
    Passage:
      type: object
      required: [id, base, source, title, text, score]
      properties:
        id: {type: integer}
        base: {type: string}
        source: {type: string, description: The document's path within its folder.}
        title: {type: string}
        section: {type: string}
        page: {type: integer}
        link: {type: string}
        text: {type: string, description: Markdown.}
        score: {type: number, description: It means nothing beyond this search.}
    Card:
      type: object
      required: [title]
      properties:
        title: {type: string}
        tone: {$ref: "#/components/schemas/Tone"}
        text: {type: string, description: Markdown.}
        html: {$ref: "#/components/schemas/HTML"}
        buttons: {type: array, items: {$ref: "#/components/schemas/Button"}}
    Button:
      type: object
      description: It has an `action` to press or a `url` to open.
      required: [label]
      properties: {label: {type: string}, tone: {$ref: "#/components/schemas/Tone"}, action: {type: string}, url: {type: string}}
    HTML:
      type: string
      description: "`text` rendered, where it is Markdown. It runs and loads nothing: tags stay text, and only http and https addresses become links."
    Tone: {type: string, enum: [attention, good, bad]}
    Preview:
      type: object
      required: [text, elapsed_ms, stop]
      properties:
        text: {type: string, description: All the Markdown so far. It may start over.}
        html: {$ref: "#/components/schemas/HTML"}
        tool: {type: string, description: The one now running.}
        elapsed_ms: {type: integer}
        stop: {$ref: "#/components/schemas/Button"}
