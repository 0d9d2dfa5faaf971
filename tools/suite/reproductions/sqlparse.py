def assert_kept_whole(statement):
    import sqlparse

    assert sqlparse.split(f"{statement} SELECT 9;") == [statement, "SELECT 9;"]


def procedure(body):
    return f"CREATE PROCEDURE p() BEGIN {body} END;"


def test_begin_transaction_opens_block():
    import sqlparse

    assert len(sqlparse.split("DELETE FROM t; COMMIT;")) == 2
    assert len(sqlparse.split("BEGIN TRANSACTION; DELETE FROM t; COMMIT;")) == 3


def test_declare_and_loops_leave_level_raised():
    assert_kept_whole(procedure("SELECT 1;"))
    assert_kept_whole("CREATE PROCEDURE p() AS DECLARE n int; BEGIN SELECT 1; END;")
    assert_kept_whole(procedure("WHILE n > 0 LOOP SELECT 1; END LOOP;"))


def test_nested_case_closes_begin_block():
    rest = "IF c THEN SELECT 2; END IF; SELECT 3;"
    assert_kept_whole(procedure(f"SELECT CASE WHEN a THEN 1 END; {rest}"))
    assert_kept_whole(procedure(f"SELECT CASE WHEN a THEN CASE WHEN b THEN 1 END END; {rest}"))


def test_for_update_opens_block():
    assert_kept_whole(procedure("SELECT a FROM t;"))
    assert_kept_whole(procedure("SELECT a FROM t FOR UPDATE;"))


def test_if_exists_opens_block():
    assert_kept_whole(procedure("DROP TABLE t;"))
    assert_kept_whole(procedure("DROP TABLE IF EXISTS t;"))


def test_anonymous_block_split_at_semicolons():
    assert_kept_whole(procedure("SELECT 1; SELECT 2;"))
    assert_kept_whole("BEGIN SELECT 1; SELECT 2; END;")


def test_hint_after_comment_stripped():
    import sqlparse

    assert "note" not in sqlparse.format("select /* note */ a from t", strip_comments=True)
    assert "FULL(t)" in sqlparse.format("select /*+ FULL(t) */ a from t", strip_comments=True)
    assert "FULL(t)" in sqlparse.format(
        "select /* note */ /*+ FULL(t) */ a from t", strip_comments=True
    )


def test_space_left_before_comma():
    import sqlparse

    assert sqlparse.format("select a\n, b from t", strip_whitespace=True) == "select a, b from t"
    assert (
        sqlparse.format("select a\n    , b from t", strip_whitespace=True) == "select a, b from t"
    )


def test_split_words_match_inside_keywords():
    import sqlparse

    assert sqlparse.format("select a from t", reindent=True) == "select a\nfrom t"
    assert sqlparse.format("drop temporary table t", reindent=True) == "drop temporary table t"


def test_cte_statement_type_unknown():
    import sqlparse

    def kind(head):
        return sqlparse.parse(f"WITH {head} (SELECT 1) SELECT 2")[0].get_type()

    assert kind("recent AS") == "SELECT"
    assert kind("data AS") == "SELECT"
    assert kind("recent AS MATERIALIZED") == "SELECT"


def test_alias_named_like_builtin_type_missed():
    import sqlparse

    assert sqlparse.parse("created AS stamp")[0].tokens[0].get_alias() == "stamp"
    assert sqlparse.parse("created AS date")[0].tokens[0].get_alias() == "date"
