#include "checks/diagnose/causes/list.h"
#include "checks/diagnose/orders.h"
#include "checks/diagnose/origin.h"

#include <math.h>

/* The query in hand, and what has been said of it. */
typedef struct {
    Diagnosis *diagnosis;
    Finding *finding;
    Rendered own;
    const char *whole;
    Strings expressions;
    Strings mends;
} Account;

static void add_once(Arena *arena, Strings *list, const char *text)
{
    if (!strings_contain(*list, text)) {
        LIST_PUSH(arena, list, text);
    }
}

/* A sum that changes by more than its last digits is made of rows that were picked. `column` may be NULL. */
static Origin find_origin(Sql sql, const char *query, const char *column, SwayKind sway)
{
    Origin origin = origin_of_order(sql, query, column);
    Origin pick = sway == SWAY_VALUE && origin.kind == ORIGIN_SUM ? origin_of_order(sql, query, "") : (Origin){0};
    return pick.kind ? pick : origin;
}

static void account_for(Account *account, const char *column, Sway sway)
{
    Lab *lab = account->diagnosis->lab;
    Origin origin = find_origin(lab->sql, account->own.sql, column, sway.kind);
    Origin anywhere = find_origin(lab->sql, account->whole, column, sway.kind);
    if (origin.kind && origin.kind == anywhere.kind && !account->expressions.count) {
        finding_at_sql(account->diagnosis, account->finding, &account->own, origin.start);
    }
    origin = origin.kind == anywhere.kind ? origin : anywhere;
    if (origin.kind) {
        add_once(lab->arena, &account->expressions, origin.text);
    }
    if (sway.kind == SWAY_DIGITS) {
        int digits = sway.tolerance < 1 ? (int)lround(-log10(sway.tolerance)) : 0;
        const char *flag = text_shell_word(lab->arena, lab_text(lab, "%s=%.*f", column, digits, sway.tolerance));
        strings_addf(lab->arena, &account->mends,
                     "Only the last digits of %s differ: compare with --tolerance %s, or sum it as a decimal.", column,
                     flag);
    } else if (origin.kind == ORIGIN_LIST) {
        add_once(lab->arena, &account->mends,
                 lab_text(lab, "Give `%s` an `order by` in which no two rows tie.", origin.text));
    } else {
        add_once(lab->arena, &account->mends,
                 origin.kind
                     ? lab_text(lab, "Give `%s` a tie-breaker: end its order with a unique column.", origin.text)
                     : "Wherever the query picks or lists rows, end the order with a unique column.");
    }
}

static void explain(Diagnosis *diagnosis, Finding *finding, const Orders *orders)
{
    Lab *lab = diagnosis->lab;
    const ComparePlan *plan = diagnosis->ledger.plan;
    const Suspect *suspect = orders->side == SIDE_LEGACY ? &diagnosis->legacy : &diagnosis->microbatch;
    Account account = {diagnosis, finding, .whole = NULL};
    account.whole = suspect_whole_query(diagnosis, suspect, &account.own);
    finding->side = diagnosis->severity == SEVERITY_ERROR ? orders->side : SIDE_BOTH;
    finding->file = vertex_file(lab->arena, suspect->variant.version->vertex);
    Strings columns = diagnosis->swaying_columns;
    for (size_t i = 0; columns.count && i < plan->shared.count; i++) {
        if (orders->sways[i].kind) {
            account_for(&account, plan->shared.items[i].legacy.name, orders->sways[i]);
        }
    }
    if (!columns.count) {
        account_for(&account, NULL, (Sway){.kind = SWAY_VALUE});
    }
    const char *through = account.expressions.count ? lab_text(lab, ", through `%s`",
                                                               strings_join(lab->arena, account.expressions, "` and `"))
                                                    : "";
    finding_because(diagnosis, finding, "the order in which the database reads rows decides %s%s. %s",
                    columns.count ? strings_join(lab->arena, columns, " and ") : "which rows there are", through,
                    "Two builds from the same rows, in another order, disagree on that too.");
    finding_fact(diagnosis, finding, "columns", datum_texts(columns));
    finding_fact(diagnosis, finding, "expressions", datum_texts(account.expressions));
    finding_fix(diagnosis, finding, "%s", strings_join(lab->arena, account.mends, " "));
}

static Strings swaying_names(const Orders *orders)
{
    const ComparePlan *plan = orders->diagnosis->ledger.plan;
    Strings names = {0};
    for (size_t i = 0; orders->steady.count && i < plan->shared.count; i++) {
        if (orders->sways[i].kind) {
            LIST_PUSH(orders->diagnosis->lab->arena, &names, plan->shared.items[i].legacy.name);
        }
    }
    return names;
}

/* The error between the versions says all that a warning on both would. */
static bool is_named_already(const Diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->model->findings.count; i++) {
        if (text_equal(diagnosis->model->findings.items[i].code, "row_order")) {
            return true;
        }
    }
    return false;
}

/* Later causes go on with the likeness, since their experiments read rows in orders of their own. */
void cause_row_order(Diagnosis *diagnosis)
{
    Ledger *ledger = &diagnosis->ledger;
    const Orders *orders = orders_try(diagnosis);
    diagnosis->ties_hide_logic = orders->side && orders->steady.count && orders_show_other_logic(orders);
    if (!orders->side || diagnosis->lab->failed) {
        return;
    }
    diagnosis->swaying_columns = swaying_names(orders);
    if (orders->steady.count) {
        ledger_liken(ledger, orders_likeness(orders));
    }
    if (diagnosis->ties_hide_logic) {
        return;
    }
    const char *amount = orders->steady.count ? amount_alike(diagnosis)
                                              : amount_where(diagnosis->lab, orders_decide_on(orders), "bp_open");
    Finding *finding = NULL;
    if (is_named_already(diagnosis)) {
        ledger_claim(ledger, (Claim){.amount = amount});
    } else {
        finding = finding_claim(diagnosis, NULL, "row_order", amount);
    }
    if (finding) {
        finding->lost_rows = 0;
        explain(diagnosis, finding, orders);
    }
    if (diagnosis->severity == SEVERITY_WARNING) { /* the legacy model may have had a row right after all */
        narrow_to_shared_strays(diagnosis);
    }
}
