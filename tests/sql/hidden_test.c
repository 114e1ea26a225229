#include "sql/redirect.h"
#include "tests/support/support.h"

static const Lexicon WITH_EXCEPT = {.hidden_columns = "_suffix _day", .star_without = "except"};
static const Lexicon WITH_EXCLUDE = {.hidden_columns = "_suffix", .star_without = "exclude"};
static const Lexicon PLAIN = {.hidden_columns = "_suffix"};

/* Each table of the schema raw becomes a list of the hidden columns that are asked of it. */
static bool show_hidden(void *context, Arena *arena, const NameUse *use, Replacement *out, Error *err)
{
    (void)context, (void)err;
    if (text_equal(use->relation.schema.text, "raw")) {
        for (size_t i = 0; i < use->hidden.count; i++) {
            LIST_PUSH(arena, &out->shown, use->hidden.items[i].name);
        }
        out->columns = strings_split(arena, "a b", ' ');
        out->sql = arena_printf(arena, "(%s)", strings_join(arena, out->shown, " "));
        out->alias = use->relation.identifier.text;
    }
    return true;
}

static const char *redirected(const Lexicon *lexicon, const char *sql)
{
    Error err;
    return sql_redirect(test_arena(), lexicon, sql, show_hidden, NULL, &sql, &err)
               ? sql
               : arena_strdup(test_arena(), err.message);
}

Test(hidden, a_name_goes_to_the_table_of_its_own_select)
{
    static const char *const CASES[][2] = {
        {"select a from raw.e where _SUFFIX > 1", "select a from (_suffix) as e where _SUFFIX > 1"},
        {"select `_day`, _suffix from raw.e, unnest(x)", "select `_day`, _suffix from (_day _suffix) as e, unnest(x)"},
        {"select 1 from raw.e x join raw.f on x._day", "select 1 from (_day) x join () as f on x._day"},
        {"select _day from raw.e union all select a from raw.e",
         "select _day from (_day) as e union all select a from () as e"},
        {"select * from raw.e where a > (select max(_day) from raw.f)",
         "select * from () as e where a > (select max(_day) from (_day) as f)"},
        {"select 1 from raw.e where exists (select 1 from raw.f where e._day)",
         "select 1 from (_day) as e where exists (select 1 from () as f where e._day)"},
        {"select (select _day from unnest(x)) from raw.e", "select (select _day from unnest(x)) from (_day) as e"},
        {"with c as (select 1 as _day) select _day from c, raw.e",
         "with c as (select 1 as _day) select _day from c, () as e"},
        {"select a as _day, _day(1), '_day' from raw.e", "select a as _day, _day(1), '_day' from () as e"},
        {"insert into s.t select _day from raw.e", "insert into s.t select _day from (_day) as e"},
        {"merge into s.t using (select _day from raw.e) as n on 1 = 1",
         "merge into s.t using (select _day from (_day) as e) as n on 1 = 1"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        expect_text(redirected(&WITH_EXCEPT, CASES[i][0]), CASES[i][1]);
    }
}

Test(hidden, a_star_gives_what_it_gave)
{
    static const struct {
        const Lexicon *lexicon;
        const char *sql;
        const char *wanted;
    } CASES[] = {
        {&WITH_EXCEPT, "select *, _day as d from raw.e", "select * except (_day), _day as d from (_day) as e"},
        {&WITH_EXCEPT, "select * except (a) from raw.e where _day",
         "select * except (_day, a) from (_day) as e where _day"},
        {&WITH_EXCEPT, "select * replace (a * 2 as a) from raw.e where _day",
         "select * except (_day) replace (a * 2 as a) from (_day) as e where _day"},
        {&WITH_EXCEPT, "select e.*, f.* from raw.e, raw.f where e._day",
         "select e.* except (_day), f.* from (_day) as e, () as f where e._day"},
        {&WITH_EXCEPT, "select * from raw.e, raw.f where e._day and f._day and f._suffix",
         "select * except (_day, _suffix) from (_day) as e, (_day _suffix) as f where e._day and f._day and f._suffix"},
        {&WITH_EXCEPT, "select as struct * from raw.e where _day",
         "select as struct * except (_day) from (_day) as e where _day"},
        {&WITH_EXCEPT, "select count(*), a * b from raw.e where _day",
         "select count(*), a * b from (_day) as e where _day"},
        {&WITH_EXCLUDE, "select * exclude a from raw.e where _suffix",
         "select * exclude (_suffix, a) from (_suffix) as e where _suffix"},
        {&PLAIN, "select distinct on (a) * from raw.e order by _suffix",
         "select distinct on (a) e.a, e.b from (_suffix) as e order by _suffix"},
        {&PLAIN, "select raw.e.*, t.* from raw.e, t where raw.e._suffix",
         "select e.a, e.b, t.* from (_suffix) as e, t where e._suffix"},
        {&PLAIN, "select \"X\".* from raw.e as \"X\" where _suffix",
         "select \"X\".a, \"X\".b from (_suffix) as \"X\" where _suffix"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        expect_text(redirected(CASES[i].lexicon, CASES[i].sql), CASES[i].wanted);
    }
}

Test(hidden, what_would_take_the_column_in_is_refused)
{
    static const char *const WHOLE_ROWS[] = {"to_json(e)", "e", "hash(*)", "row(e.*)"};
    for (size_t i = 0; i < COUNT_OF(WHOLE_ROWS); i++) {
        const char *sql = arena_printf(test_arena(), "select %s from raw.e where _day", WHOLE_ROWS[i]);
        expect_holds(redirected(&WITH_EXCEPT, sql), "the hidden column _day of raw.e and its whole rows");
    }
    expect_holds(redirected(&PLAIN, "select * from raw.e join t using (a) where e._suffix"), "and * over a join");
}
