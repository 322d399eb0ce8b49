// What the console reads of ../api/openapi.yaml. Only the type checker sees this file.

export interface Page<T> { items: T[]; next?: string; names_pending?: boolean }

/** The answer to each GET. */
export interface Reads {
  'session': Session;
  'login': SignIn;
  'overview': Overview;
  'bots': Page<Bot>;
  'agents': Page<Agent>;
  'activity': Page<Point>;
  'usage': UsageReport;
  'feedback': Page<RatingCount>;
  'feedback/turns': Page<RatedTurn>;
  'prompts/{id}': Prompt;
  'audit': Page<Audit>;
  'names': Page<Name>;
  'conversations': Page<Conversation>;
  'conversations/{id}': Conversation;
  'conversations/{id}/transcript': Transcript;
  'conversations/{id}/tasks': Page<Task>;
  'unanswered': Page<Unanswered>;
  'undelivered': Page<Undelivered>;
  'erasures/preview': ErasurePreview;
  'waiting': { approvals: number; admissions: number; undelivered: number };
  'approvals': Page<Approval>;
  'admissions': Page<Admission>;
  'knowledge': Page<KnowledgeBase>;
  'knowledge/search': KnowledgeResults;
  'chats/{id}/messages': Page<ChatMessage>;
}

/** The body of each POST, and its answer. */
export interface Writes {
  'session': [{ token: string }, undefined];
  'conversations/{id}/stop': [undefined, { stopped: boolean }];
  'conversations/{id}/fork': [Jump, Conversation];
  'conversations/{id}/truncate': [Jump, Conversation];
  'undelivered/{id}/resend': [undefined, undefined];
  'undelivered/{id}/dismiss': [undefined, undefined];
  'approvals/{id}': [{ approve: boolean }, undefined];
  'admissions': [{ bot: string; person: string; admit: boolean }, undefined];
  'erasures': [{ bot: string; person: string }, Erasure];
  'chats/{id}/messages': [FormData, Receipt];
  'chats/{id}/presses': [{ action: string; message?: number; language: string }, { toast: string }];
}

/** Markdown, and the server's inert rendering of it. */
export interface Prose { text?: string; html?: string }

export interface Session { person: string; name?: string; roles: Assignment[]; rights: Right[]; version: string }
export interface Assignment { role: 'viewer' | 'sender' | 'operator' | 'admin'; bots?: string[] }
export type Right = 'authenticated' | 'view' | 'send' | 'complete' | 'chat' | 'operate' | 'govern' | 'administer';
export interface SignIn { provider?: 'feishu' | 'lark' | 'oidc'; url?: string }
export interface Overview {
  version: string; started: string; ready: boolean; problems: string[]; bots: Bot[]; meter: Meter;
  open_turns: number; pending_approvals: number;
}
export interface Bot {
  name: string; platform: string; agent: string; problems: string[]; no_approver?: boolean; inbox: Queue; outbox: Queue; undelivered: Queue;
}
export interface Queue { count: number; oldest_age_ms: number }
export interface Meter { tokens_per_second: number; active_streams: number }
export interface Agent { name: string; model: string; moa: boolean }
export interface Point { at: string; turns: number; failed: number; tokens: number }
export interface Spending { requests: number; input: number; cached: number; output: number; cost: number }
export interface UsageRow extends Spending { key: string; bot?: string; name?: string; department?: string }
export interface UsageReport extends Page<UsageRow> { from: string; to: string; rows: number; total: Spending }
export interface RatingCount { agent: string; prompt_version: string; prompt_added_at?: string; good: number; bad: number }
export interface RatedTurn {
  bot: string; conversation: number; turn: number; agent: string; prompt_version: string; deleted?: boolean; request?: string; answer?: string;
  ratings: Rating[];
}
export interface Rating { person: string; name?: string; rating: 'good' | 'bad'; reason?: string; at: string }
export interface Prompt { version: string; text: string; added_at: string }
export interface Place { bot: string; conversation?: number; chat?: string; chat_name?: string; direct?: boolean }
export interface Audit extends Place {
  id: number; at: string; person?: string; name?: string; action: string; subject?: string; subject_name?: string; detail?: string;
}

export interface Person { id: string; name?: string; is_bot?: boolean }
export interface Name { bot?: string; id: string; name?: string; direct?: boolean }
export interface Conversation {
  id: number; bot: string; chat: string; chat_name?: string; thread?: string; direct?: boolean; agent?: string; parent?: number; sender?: Person;
  title: string; match?: string; match_entry?: number; active_at: string; running: boolean; waiting: number; branch: number; last_entry: number;
  turn?: number; awaits_approval?: boolean;
}
export interface Usage { input?: number; cached?: number; output?: number; estimated?: boolean }
export interface Transcript extends Page<Turn> { last_entry: number; later?: number; left_by?: string }
export interface Jump { after: number; last_entry: number }
export interface Turn {
  id: number; last_entry: number; at: string; took_ms: number; usage: Usage; outcome?: string; cause?: string; notice?: string; items: Item[];
  error?: string; tasks?: Task[]; delivery?: 'sending' | 'undelivered'; prompt_version?: string;
}
export interface Task {
  id: number; turn?: number; title: string; agent?: string; background: boolean; started_at: string; ended_at?: string; outcome?: string;
  usage: Usage; requests: number; cost: number;
}
export interface Item extends Prose {
  id: number; at: string; took_ms?: number;
  kind: 'user' | 'assistant' | 'tool' | 'advice' | 'caption' | 'summary' | 'shrink' | 'clip' | 'setback' | 'omit' | 'jump';
  sender?: string; sender_name?: string; speaker?: string; context?: string; files?: string[];
  reasoning?: string; model?: string; usage?: Usage;
  tool?: string; arguments?: string; approved_by?: string; approved_by_name?: string; verdict?: { detector?: string; note?: string; halt?: boolean };
  status?: 'pending' | 'started' | 'waiting' | 'ok' | 'failed' | 'denied' | 'blocked' | 'not_run' | 'interrupted' | 'incomplete';
  erased?: boolean;
}

export interface Unanswered {
  id: number; at: string; bot: string; chat: string; chat_name?: string; direct?: boolean; conversation?: number; sender: Person; text?: string;
  state: 'ignored' | 'refused' | 'cancelled' | 'done'; reason: string;
}
export interface Undelivered {
  id: number; bot: string; chat: string; chat_name?: string; direct?: boolean; conversation?: number; recipient?: Person;
  text: string; error: string; damaged?: boolean; failed_at: string;
}
export interface Approval extends Place {
  id: string; requester: string; requester_name?: string; tool: string; arguments: string; created_at: string; expires_at: string;
  deny_only: boolean;
}
export interface Admission {
  bot: string; person: string; name?: string; standing: 'stranger' | 'admitted' | 'declined'; decided_by?: string; decided_by_name?: string;
  refused_at?: string;
}

export interface KnowledgeBase {
  name: string; description: string; documents: number; skipped: number; chunks: number; embedded?: number;
  synced_at?: string; syncing: boolean; problems: string[]; skipped_documents: { source: string; reason: string }[];
}
export interface KnowledgeResults { items: Passage[]; failed_stages?: string[] }
export interface Passage { base: string; source: string; title: string; section?: string; page?: number; link?: string; text: string }

/** How many of each kind of thing an erasure removes. */
export interface ErasureCounts {
  found: boolean; conversations: number; turns: number; summaries: number; quotes: number; answers: number; tasks: number;
  messages: number; memories: number; schedules: number; schedules_kept: number;
}
export interface ErasurePreview extends ErasureCounts { name?: string }
export interface Erasure extends ErasureCounts { replies: number; files: number; overwritten: boolean }

export interface Receipt { state: string; reason?: string; conversation?: number }
export interface ChatMessage extends Prose {
  id: number; role: 'user' | 'bot'; at: string; client_id?: string; file?: ChatFile; attachments?: ChatFile[]; card?: Card; replaces?: number;
}
export interface ChatFile { name: string; size: number }
export interface Card extends Prose { title: string; tone?: Tone; buttons?: Button[] }
export interface Button { label: string; tone?: Tone; action?: string; url?: string }
export type Tone = 'attention' | 'good' | 'bad';
export interface Preview extends Prose { tool?: string; elapsed_ms: number; stop: Button }

declare global {
  /** TypeScript's own library lacks it. The DOM takes a policy's result wherever it takes markup. */
  var trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined;
}
