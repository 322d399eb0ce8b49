-- Thumbs that were stored as reactions before there were ratings become ratings.
-- Their messages recorded no turn. An answer is sent as its turn ends, so a message
-- is taken to be from the turn that ended in the minute before it was sent.
CREATE TEMPORARY TABLE turn_ends AS
    SELECT conversation, turn, max(at) AS at FROM entries
    WHERE conversation IN (SELECT conversation FROM sent WHERE id IN (SELECT sent FROM feedback))
    GROUP BY conversation, turn;
CREATE INDEX turn_ends_times ON turn_ends (conversation, at);

-- A key with a slash is that of a card or a notice, unless it is that of a private answer.
UPDATE sent SET turn = (
    SELECT coalesce(max(e.turn), 0) FROM turn_ends e
    WHERE e.conversation = sent.conversation AND e.at BETWEEN sent.sent_at - 60000 AND sent.sent_at)
WHERE turn = 0 AND id IN (SELECT f.sent FROM feedback f) AND (reply_key NOT LIKE '%/%' OR reply_key LIKE 'private/%');

DROP TABLE turn_ends;

-- A person's last thumb on a turn counts. The agent is known if no other has worked in the conversation.
INSERT INTO ratings (bot, conversation, turn, person, rating, emoji, reason, agent, prompt_version, at)
WITH reactions AS (
    SELECT s.bot, s.conversation, s.turn, f.person, f.emoji, f.at, CASE
        WHEN f.emoji IN ('THUMBSUP', '👍', '+1', 'thumbsup') OR f.emoji LIKE '+1::%' OR f.emoji LIKE 'thumbsup::%' THEN 'good'
        WHEN f.emoji IN ('ThumbsDown', '👎', '-1', 'thumbsdown') OR f.emoji LIKE '-1::%' OR f.emoji LIKE 'thumbsdown::%' THEN 'bad'
    END AS rating
    FROM feedback f JOIN sent s ON s.id = f.sent WHERE s.turn <> 0
), thumbs AS (
    SELECT *, row_number() OVER (PARTITION BY conversation, turn, person ORDER BY at DESC) AS place
    FROM reactions WHERE rating IS NOT NULL
), agents AS (
    SELECT conversation, min(agent) AS agent FROM usage WHERE conversation IN (SELECT conversation FROM thumbs)
    GROUP BY conversation HAVING min(agent) = max(agent)
)
SELECT bot, conversation, turn, person, rating, emoji, '', coalesce(agent, ''), '', at
FROM thumbs LEFT JOIN agents USING (conversation) WHERE place = 1 ORDER BY at
ON CONFLICT DO NOTHING;
