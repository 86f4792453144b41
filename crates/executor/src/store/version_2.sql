-- Version 2. A run may be `queued`, and a question's `details` are its terms.

CREATE INDEX runs_by_status ON runs (status);
CREATE INDEX open_questions ON steps (run) WHERE status = 'asking';

-- Where the project was when the paths in the run's record were written.
ALTER TABLE runs ADD root TEXT NOT NULL DEFAULT '';
UPDATE runs SET root = (
    SELECT substr(file, 1, length(file) - length('/.waypost/runs.db'))
    FROM pragma_database_list WHERE name = 'main'
);

-- Where a step is written. A file of the project is named from the root. A step of version 1 is
-- looked for by its name, in the workflow that was launched.
ALTER TABLE steps ADD file TEXT NOT NULL DEFAULT '';
ALTER TABLE steps ADD line INTEGER NOT NULL DEFAULT 0;
UPDATE steps SET file = iif(target LIKE '/%', target, directory || '/' || target)
FROM (SELECT number, launch ->> 'directory' AS directory, launch ->> 'target' AS target FROM runs) runs
WHERE runs.number = steps.run;

-- Where the output holds a secret, what is shown in its place. Only a replay reads the other.
ALTER TABLE steps ADD shown_output TEXT;
