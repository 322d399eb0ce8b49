# Copy this to ./gatewayd.yaml or /etc/gatewayd/gatewayd.yaml, then run `gatewayd check` and `gatewayd doctor`.
# docs/reference/configuration.md lists every key. Variables come from the environment or from ./.env.
# To use a setting that is commented out, take away its "#" and nothing else.

#time_zone: Asia/Shanghai # for the times that people are shown; without it, the system's
data_dir: ./data
#store:
#  url: ${DATABASE_URL} # postgres://…, for several replicas; without it, SQLite in data_dir

log:
  level: info

#tracing:
#  endpoint: http://127.0.0.1:4318 # an OpenTelemetry collector, by OTLP over HTTP

#gateway:
#  memory_limit: 1GiB # by default GOMEMLIMIT, else the cgroup's limit, else half the machine
#  disk:
#    reserve_mb: 512          # free space that only the database may use
#    workspace_quota_mb: 2048 # for each conversation

http:
  listen: 127.0.0.1:8080 # the console, the API, /healthz, /readyz and /metrics
  #token: ${GATEWAY_TOKEN} # without it, one is made and kept in data_dir/token
  #keys: [{name: finance, token: "${FINANCE_KEY}", role: viewer}] # docs/reference/api.md has the roles, docs/reference/console.md sign-in

models:
  main:
    base_url: https://api.deepseek.com/v1 # any OpenAI-compatible server; docs/reference/models.md has others
    name: deepseek-flash # names change; gatewayd doctor tells you the nearest that the server lists
    api_keys: ["${DEEPSEEK_API_KEY}"] # leave out for a server that needs no key
    context_window: 128000
    #prices: {input: 1, output: 2} # your provider's, for a million tokens; reports of cost and budgets in money need them
    #fallback: [claude]
  #claude:
  #  api: anthropic
  #  base_url: https://api.anthropic.com
  #  name: …
  #  api_keys: ["${ANTHROPIC_API_KEY}"]
  #  context_window: 200000
  #  prices: {input: 3, output: 15}

agents:
  default:
    model: main
    system_prompt: |
      You help our staff in chat. Be brief, and say so when you do not know.
    # Each conversation has a private folder for these. The other tools are shell, web_fetch, web_search,
    # memory, search_history, schedule, skill and manage_connections: read docs/security.md first.
    tools: [read_file, write_file, edit_file, list_files, search_files, send_file]
    #knowledge: [handbook]
    #mcp: [warehouse]
    #max_tools: 128 # with more, the model gets an index and loads what it needs
    #wait_for_model: 10m # how long a question waits for a model that is down
    #budget:
    #  user_daily_tokens: 5000000
    #  monthly_cost: 2000 # for everyone together, in the currency of the prices
    #tool_access: # a tool named here is only for these
    #  - {tools: [write_file, edit_file], departments: [od-…]}
    #moderation:
    #  mask: [cn_id, phone, bank_card] # personal data that no model is to see
    #  block_words: [Project Falcon]
  #legal:
  #  system_prompt: You help our lawyers.
  #  tools: [read_file, skill]
  #  skills: [contracts] # without it, every skill

#knowledge:
#  handbook:
#    paths: [/srv/handbook]
#    description: Leave, expenses and other staff rules
#  wiki:
#    feishu: [https://example.feishu.cn/wiki/settings/7012345678901234567]

#mcp_servers:
#  warehouse:
#    url: https://erp.example.com/mcp
#    headers: ["Authorization: Bearer ${ERP_TOKEN}"]

bots:
  main:
    platform: feishu
    agent: default
    app_id: ${FEISHU_APP_ID}
    app_secret: ${FEISHU_APP_SECRET} # or ${file:/run/secrets/feishu}
    domain: feishu # lark, or the URL of a private deployment
    # Nobody is answered until named here or let in by an admin. Write to the bot, and it tells you your id.
    admins: [] # they also approve tool calls, unless there are approvers
    allow_users: [] # ids such as ou_…, or "*" for everyone
    #allow_departments: [od-…]
    #approvers: [ou_…]
    require_mention: true # in groups
    #feedback: true # 👍 and 👎 under each answer
    #routes: # a department's own agent
    #  - {departments: [od-…], agent: legal}
    #chats:
    #  - id: oc_…
    #    require_mention: false
    #    allow_departments: [od-…]
    #    prompt: This is the on-call channel.
  #dingtalk:
  #  platform: dingtalk
  #  client_id: ${DINGTALK_CLIENT_ID}
  #  client_secret: ${DINGTALK_CLIENT_SECRET}
  #wecom:
  #  platform: wecom
  #  bot_id: ${WECOM_BOT_ID}
  #  secret: ${WECOM_SECRET}
  #slack:
  #  platform: slack
  #  bot_token: ${SLACK_BOT_TOKEN}
  #  app_token: ${SLACK_APP_TOKEN}
  #telegram:
  #  platform: telegram
  #  bot_token: ${TELEGRAM_BOT_TOKEN}

#hooks:
#  alerts: # POST /hooks/alerts
#    bot: main
#    chat: oc_…
#    token: ${ALERTS_TOKEN}
#    format: alertmanager

#retention:
#  transcripts: 180d # without it, for ever
