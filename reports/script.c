/* The repair plan as a shell script. Whatever is no command stands on one line after a #. */
#include "reports/formats.h"
#include "reports/shown.h"
#include "reports/verify.h"

static void add_comment(Text *out, const char *label, const char *text)
{
    text_addf(out, "# %s%s\n", label, shown_line(out->arena, text));
}

const char *report_script(Arena *arena, const Report *report)
{
    Text out = {.arena = arena};
    const RepairPlan *plan = report->repair;
    text_addf(&out, "#!/bin/sh\n# From batchproof %s at %s.\n", report->command, instant_iso(arena, report->started));
    if (report->error || !plan) {
        add_comment(&out, "", report->error ? report->error : "");
        text_add(&out, "echo 'batchproof could not plan the repair.' >&2\nexit 2\n");
        return text_string(&out);
    }
    text_addf(&out, "# %s. The script stops at the first that fails.\nset -e\n", phrase_repair(arena, plan));
    for (size_t i = 0; i < plan->steps.count; i++) {
        text_add(&out, "\n");
        add_comment(&out, "", phrase_repair_step(arena, &plan->steps.items[i]));
        text_addf(&out, "%s\n", shown_data(arena, plan->steps.items[i].command));
    }
    for (size_t i = 0; i < plan->left.count; i++) {
        text_add(&out, "\n");
        add_comment(&out, "Not repaired: ", plan->left.items[i].why);
    }
    for (size_t i = 0; i < report->models.count; i++) {
        const ModelReport *model = &report->models.items[i];
        if (model->error) {
            text_add(&out, "\n");
            add_comment(&out, "Not checked: ", arena_printf(arena, "%s: %s", model->name, model->error));
        }
    }
    return text_string(&out);
}
