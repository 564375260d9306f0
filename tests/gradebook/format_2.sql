-- A gradebook as format 2 was released. It must open in every later release: do not regenerate it.
PRAGMA application_id = 1380730706;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE attempts (
        id INTEGER PRIMARY KEY,
        student TEXT NOT NULL,
        assignment TEXT NOT NULL,
        graded_at TEXT NOT NULL,  -- ISO 8601, UTC
        submission TEXT NOT NULL,  -- a hash of the files handed in
        checks TEXT NOT NULL,  -- a hash of the assignment and the grader
        status TEXT NOT NULL,
        score INTEGER,
        result TEXT NOT NULL  -- results.Result as JSON
    , figures BLOB);
INSERT INTO "attempts" VALUES(1,'101','01_value','2027-01-02T14:07:23+00:00','5b35302c22426563617573652e222c2278203d2031225d','checks','pending',50,'{"student":"101","assignment":"01_value","status":"pending","message":"","max_score":100,"exercises":[{"name":"value","status":"partial","message":"Words.","score":50,"max_score":90,"checks":[],"mistakes":[],"code":[{"cell":1,"line":1,"text":"x = 1"}],"written":"","attention":"","figures":[],"comment":"","trained":""},{"name":"why","status":"pending","message":"","score":null,"max_score":10,"checks":[],"mistakes":[],"code":[],"written":"Because.","attention":"","figures":[],"comment":"","trained":""}],"attention":"","name":"","penalty":0,"fixed":null,"remark":""}',NULL);
INSERT INTO "attempts" VALUES(2,'101','01_value','2027-01-02T14:07:23+00:00','5b38302c22426563617573652e222c2278203d2032225d','checks','pending',80,'{"student":"101","assignment":"01_value","status":"pending","message":"","max_score":100,"exercises":[{"name":"value","status":"partial","message":"Words.","score":80,"max_score":90,"checks":[],"mistakes":[],"code":[{"cell":1,"line":1,"text":"x = 2"}],"written":"","attention":"","figures":[],"comment":"","trained":""},{"name":"why","status":"pending","message":"","score":null,"max_score":10,"checks":[],"mistakes":[],"code":[],"written":"Because.","attention":"","figures":[],"comment":"","trained":""}],"attention":"","name":"","penalty":0,"fixed":null,"remark":""}',X'81A576616C75659183A763617074696F6EA741206375727665AA6D656469615F74797065A9696D6167652F706E67A464617461C4056375727665');
CREATE TABLE changes (id INTEGER PRIMARY KEY, change TEXT NOT NULL);
INSERT INTO "changes" VALUES(1,'{"student":"101","run":"2027-01-02T14:07:23+00:00","before":"50","after":"80","why":["Another submission counts now."]}');
CREATE TABLE copies (submission TEXT PRIMARY KEY, texts BLOB NOT NULL, outputs BLOB NOT NULL);
INSERT INTO "copies" VALUES('5b38302c22426563617573652e222c2278203d2032225d',X'78019B34B179495E626EEAF244BDCC82CABCA4A5C9A93939C513272D49CE4F495D5AA160AB60B4BCA0283F29273577C10400D5A913F2',X'9185A466696C6500A463656C6C00AA6D656469615F74797065AA746578742F706C61696EA464617461C40132AA6174746163686D656E74A0');
CREATE TABLE decisions (  -- entries.Decision
        student TEXT NOT NULL,
        subject TEXT NOT NULL,
        submission TEXT NOT NULL,
        score INTEGER,
        value TEXT NOT NULL,
        automatic INTEGER,
        comment TEXT NOT NULL,
        reason TEXT NOT NULL,
        marker TEXT NOT NULL,
        made_at TEXT NOT NULL,
        id INTEGER PRIMARY KEY
    );
INSERT INTO "decisions" VALUES('101','why','5b38302c22426563617573652e222c2278203d2032225d',7,'0dc0c5d1837d80ec',NULL,'Good.','','marker-1','2027-01-02T14:07:23+00:00',1);
INSERT INTO "decisions" VALUES('101',':time','5b38302c22426563617573652e222c2278203d2032225d',NULL,'2020-03-08T10:00:00',NULL,'','','marker-1','2027-01-02T14:07:23+00:00',2);
INSERT INTO "decisions" VALUES('101',':extension','5b38302c22426563617573652e222c2278203d2032225d',NULL,'2020-03-07T23:59:00-05:00',NULL,'','','marker-1','2027-01-02T14:07:23+00:00',3);
CREATE TABLE handins (
        id INTEGER PRIMARY KEY,
        student TEXT NOT NULL,
        submission TEXT NOT NULL,
        seen_at TEXT NOT NULL,  -- when a run found it, which is not when it was handed in
        origin TEXT NOT NULL  -- downloads.Origin as JSON
    );
INSERT INTO "handins" VALUES(1,'101','5b35302c22426563617573652e222c2278203d2031225d','2021-01-01T00:00:00+00:00','{"lms":"canvas","name":"sampleone","upload":901,"late":false}');
INSERT INTO "handins" VALUES(2,'101','5b38302c22426563617573652e222c2278203d2032225d','2021-01-01T00:00:00+00:00','{"lms":"canvas","name":"sampleone","upload":902,"late":true}');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('Sheet','{"assignment":"01_value","checks":"checks","parts":[{"name":"value","points":90,"prompt":"","model":"","hints":{"too early":"Wait a step."}},{"name":"why","points":10,"prompt":"Why?","model":"It is $\\frac{1}{1-\\gamma}$ (6 points), as the series is geometric (4 points).","hints":{}}],"starter":[],"course":""}');
INSERT INTO "settings" VALUES('Roster','{"people":[{"name":"Sample One","lms_id":"101","login":"one","section":"A"},{"name":"Sample Two","lms_id":"102","login":"two","section":"A"}],"lms":"canvas","columns":{"Value (5)":100.0}}');
INSERT INTO "settings" VALUES('Policy','{"due":"2020-03-06T23:59:00","timezone":"America/Toronto","penalty":"10%/day","cap":"","grace":0,"counts":"latest","missing":"blank"}');
CREATE INDEX attempts_by_student ON attempts (student, id);
CREATE VIEW latest AS SELECT * FROM attempts WHERE id IN (SELECT max(id) FROM attempts GROUP BY student);
CREATE INDEX handins_by_student ON handins (student, id);
COMMIT;
