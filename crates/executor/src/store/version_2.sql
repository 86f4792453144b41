-- Version 2. A run may be `queued`, and a question's `details` are its terms.

CREATE INDEX runs_by_status ON runs (status);
CREATE INDEX open_questions ON steps (run) WHERE status = 'asking';
