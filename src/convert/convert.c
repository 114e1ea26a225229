#include "convert/convert.h"

#include "base/file.h"
#include "checks/audit/rules.h"
#include "convert/diff.h"
#include "convert/edits.h"
#include "dbt/reach.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const Project *project;
    const Assessment *assessment;
    const Study *study; /* the assessment's */
    FileOverlays files; /* with LF line ends */
    Nodes timed;        /* that gain an event_time */
    Nodes readers;      /* other microbatch models that read one of those */
    Strings notes;
} Rewrite;

static FileOverlay *find_file(FileOverlays files, const char *path)
{
    for (size_t i = 0; i < files.count; i++) {
        if (text_equal(files.items[i].path, path)) {
            return &files.items[i];
        }
    }
    return NULL;
}

static bool read_file(const Rewrite *rewrite, const char *path, const char **out, Error *err)
{
    const FileOverlay *known = find_file(rewrite->files, path);
    known = known ? known : find_file(rewrite->project->options.overlays, path);
    *out = known ? known->text : NULL;
    return known || file_read(rewrite->arena, project_path(rewrite->arena, rewrite->project, path), out, err);
}

static void set_file(Rewrite *rewrite, const char *path, const char *text)
{
    FileOverlay *known = find_file(rewrite->files, path);
    if (known) {
        known->text = text;
    } else {
        LIST_PUSH(rewrite->arena, &rewrite->files, (FileOverlay){path, text});
    }
}

static bool is_own_file(const Rewrite *rewrite, const Node *node, Error *err)
{
    if (text_equal(node->package, rewrite->project->name)) {
        return true;
    }
    error_set(err, ERROR_INPUT, "%s must change, but belongs to the package %s", node_label(rewrite->arena, node),
              node->package);
    return error_hint(err, "Set its config in dbt_project.yml, or change the package, and convert again.");
}

/* Findings that no edit here mends stop the conversion; those of the data become notes. */
static bool check_findings(Rewrite *rewrite, Error *err)
{
    Strings blocking = strings_split(rewrite->arena,
                                     "audit.unknown_event_time audit.cross_batch audit.local_days "
                                     "audit.deduplication audit.reads_this audit.hook_changes_rows audit.date_spine",
                                     ' ');
    Strings noted = strings_split(rewrite->arena,
                                  "audit.load_time_filter audit.unknown_window audit.event_time_mismatch "
                                  "audit.late_rows audit.begin_too_late audit.null_event_time audit.null_key "
                                  "audit.duplicate_key audit.deduplication audit.cross_batch",
                                  ' ');
    Findings findings = {0};
    Verdict verdict = VERDICT_READY;
    if (!rules_apply(rewrite->arena, rewrite->assessment, &findings, &verdict, err)) {
        return false;
    }
    for (size_t i = 0; i < findings.count; i++) {
        const Finding *finding = &findings.items[i];
        if (verdict == VERDICT_UNSUITABLE ||
            (finding->severity != SEVERITY_INFO && strings_contain(blocking, finding->code))) {
            error_set(err, ERROR_INPUT, "%s", finding->message);
            error_locate(err, finding->file, finding->line);
            return error_hint(err, "%s If this does not apply, list %s under meta.batchproof.disable_rules.",
                              finding->fix.text, finding->code);
        }
        if (strings_contain(noted, finding->code)) {
            strings_addf(rewrite->arena, &rewrite->notes, "%s %s", finding->message, finding->fix.text);
        }
    }
    return true;
}

static bool check_proposal(const Assessment *assessment, Error *err)
{
    const Study *study = &assessment->study;
    const Proposal *proposal = &assessment->proposal;
    const char *measure = assessment->request->db ? "" : "Give --db to measure it. ";
    if (!study->event_time || study->event_time_guessed) {
        error_set(err, ERROR_INPUT, "nothing says which column is its event time%s%s",
                  study->event_time ? "; a guess is " : "", study->event_time ? study->event_time : "");
        return error_hint(err, "Name it with `convert --event-time COLUMN`, or as event_time in the model's config.");
    }
    if (proposal->begin == NO_INSTANT) {
        error_set(err, ERROR_INPUT, "the day of its oldest row is not known%s%s", assessment->notes.count ? ". " : "",
                  strings_join(study->arena, assessment->notes, " "));
        return error_hint(err, "%s`convert --begin DATE`, or begin in the model's config, names it.", measure);
    }
    if (proposal->lookback_guessed) {
        error_set(err, ERROR_INPUT, "%s", proposal->lookback_reason);
        return error_hint(err, "Convert with --db and a load time, by --loaded-at or the source's loaded_at_field, or "
                               "set lookback in the model's config.");
    }
    if (study->request->warehouse->batch_needs_key && !proposal->key.count) {
        error_set(err, ERROR_INPUT, "microbatch on %s needs a unique key, and none is known",
                  study->request->warehouse->title);
        return error_hint(err, "Add a unique test on the columns that tell its rows apart%s.",
                          assessment->request->db ? "" : ", or give --db to find them");
    }
    return true;
}

static const char *key_as_jinja(Arena *arena, Strings key)
{
    Strings quoted = {0};
    for (size_t i = 0; i < key.count; i++) {
        LIST_PUSH(arena, &quoted, edit_quote(arena, key.items[i]));
    }
    return key.count == 1 ? quoted.items[0] : arena_printf(arena, "[%s]", strings_join(arena, quoted, ", "));
}

/* A key that dbt_project.yml or a properties file sets can only be overridden. */
static const char *unset_config(const Study *study, const char *code, const char *key)
{
    const json_t *value = json_object_get(study->model->config, key);
    const char *edited = edit_remove_config(study->arena, code, key);
    return edited == code && value && !json_is_null(value) ? edit_set_config(study->arena, code, key, "none") : edited;
}

static const char *write_config(Rewrite *rewrite, const char *code)
{
    Arena *arena = rewrite->arena;
    const Study *study = rewrite->study;
    const Proposal *proposal = &rewrite->assessment->proposal;
    const Warehouse *warehouse = study->request->warehouse;
    const char *begin = instant_brief(arena, proposal->begin);
    code = edit_set_config(arena, code, "incremental_strategy", "'microbatch'");
    if (!warehouse->batch_needs_key) {
        code = warehouse->batch_refuses_key ? unset_config(study, code, "unique_key")
                                            : edit_remove_config(arena, code, "unique_key");
        code =
            edit_remove_config(arena, edit_remove_config(arena, code, "merge_update_columns"), "merge_exclude_columns");
    } else {
        const char *key = key_as_jinja(arena, proposal->key);
        bool same = text_equal(key, key_as_jinja(arena, study->config.unique_key));
        code = same ? code : edit_set_config(arena, code, "unique_key", key);
        strings_addf(arena, &rewrite->notes, "unique_key is %s: %s.", key, proposal->key_reason);
    }
    code = unset_config(study, unset_config(study, code, "incremental_predicates"), "predicates");
    code = unset_config(study, code, "partitions");
    code = edit_set_config(arena, code, "event_time", edit_quote(arena, study->event_time));
    code = edit_set_config(arena, code, "batch_size", edit_quote(arena, period_name(study->batch_size)));
    code = edit_set_config(arena, code, "begin", edit_quote(arena, begin));
    code = edit_set_config(arena, code, "lookback", arena_printf(arena, "%lld", (long long)proposal->lookback));
    strings_addf(arena, &rewrite->notes, "begin is %s: %s.", begin, proposal->begin_reason);
    strings_addf(arena, &rewrite->notes, "lookback is %lld: %s.", (long long)proposal->lookback,
                 proposal->lookback_reason);
    if (proposal->partition_by && !study_partition(study, "data_type")) {
        strings_addf(arena, &rewrite->notes, "The data_type of partition_by is a guess: check it against %s.",
                     study->event_time);
    }
    return proposal->partition_by ? edit_set_config(arena, code, "partition_by", proposal->partition_by) : code;
}

static bool contains_node(Nodes nodes, const Node *node)
{
    for (size_t i = 0; i < nodes.count; i++) {
        if (text_equal(nodes.items[i]->id, node->id)) {
            return true;
        }
    }
    return false;
}

static bool has_one_time(const Study *study, const ModelInput *input, Error *err)
{
    for (const ModelInput *other = study->inputs.items; other < input && input->time_column; other++) {
        if (other->driving && other->node == input->node && other->time_column &&
            !text_equal_folded(other->time_column, input->time_column)) {
            error_set(err, ERROR_INPUT, "its event time comes from both %s and %s of %s, which dbt can cut by only one",
                      other->time_column, input->time_column, input->label);
            return error_hint(err, "Move the union into a model of its own with one event_time, and convert again.");
        }
    }
    return true;
}

static bool declare_event_time(Rewrite *rewrite, const ModelInput *input, Error *err)
{
    Arena *arena = rewrite->arena;
    const Node *node = input->node;
    if (!node || !input->time_column || input->opted_out) {
        error_set(err, ERROR_INPUT, "%s gives it its rows, but %s", input->label,
                  !node              ? "is no ref or source"
                  : input->opted_out ? "opts out with .render()"
                                     : "none of its columns is plainly the event time");
        error_locate(err, input->place.file, 0);
        return error_hint(err, "Read it through a plain ref or source that has an event_time, and convert again.");
    }
    const char *path = node->source_name ? node->path : node->properties_path;
    const char *yaml = NULL;
    if (!node->path || (node->kind == NODE_SOURCE && !text_ends_with(node->path, "ml"))) {
        error_set(err, ERROR_INPUT, "%s needs an event_time, and no project declares it", input->label);
        return error_hint(err,
                          "Put the model in a dbt project, or write the microbatch version and replay both files.");
    }
    if (!is_own_file(rewrite, node, err) ||
        (path && (!read_file(rewrite, path, &yaml, err) ||
                  !edit_properties(arena, yaml, node, input->time_column, &yaml, err)))) {
        return error_hint(err, "Set event_time: %s in the config of %s, and convert again.", input->time_column,
                          input->label);
    }
    for (const char *suffix = ""; !path; suffix = arena_printf(arena, "%s_", suffix)) {
        path = arena_printf(arena, "%.*s%s.yml", (int)(strrchr(node->path, '.') - node->path), node->path, suffix);
        path = file_exists(project_path(arena, rewrite->project, path)) ? NULL : path;
        yaml = edit_new_properties(arena, node, input->time_column);
    }
    set_file(rewrite, path, yaml);
    LIST_PUSH(arena, &rewrite->timed, node);
    strings_addf(arena, &rewrite->notes, "%s gets event_time %s.", input->label, input->time_column);
    return true;
}

/* dbt would start to cut `input` in every microbatch model that reads it. */
static bool protect_readers(Rewrite *rewrite, const Node *input, Error *err)
{
    Arena *arena = rewrite->arena;
    Nodes nodes = rewrite->project->nodes;
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *reader = nodes.items[i];
        const char *code = NULL;
        if (!reader->enabled || !node_is_microbatch(reader) || !contains_node(reader->parents, input)) {
            continue;
        }
        if (!is_own_file(rewrite, reader, err) || !read_file(rewrite, reader->path, &code, err)) {
            return false;
        }
        const char *edited = edit_opt_out(arena, code, input);
        LIST_PUSH(arena, &rewrite->readers, reader);
        if (edited != code) {
            set_file(rewrite, reader->path, edited);
            strings_addf(arena, &rewrite->notes,
                         "The microbatch model %s reads %s too, and gets .render() to keep reading all of it.",
                         reader->name, node_label(arena, input));
        }
    }
    return true;
}

static void note_lost_filters(Rewrite *rewrite)
{
    const Study *study = rewrite->study;
    for (size_t i = 0; i < study->inputs.count; i++) {
        const ModelInput *input = &study->inputs.items[i];
        bool was_filtered = false;
        for (size_t k = 0; k < study->incremental->filters.count && input->node && !input->cut; k++) {
            const Filter *filter = &study->incremental->filters.items[k];
            was_filtered |= filter->lower && filter_limits_runs(study, filter) && filter->select->from.count == 1 &&
                            reading_node(study->incremental, &filter->select->from.items[0]) == input->node;
        }
        if (was_filtered) {
            strings_addf(
                rewrite->arena, &rewrite->notes,
                "Each batch now reads all of %s at line %d. If it is large, filter it by model.batch, with a margin.",
                input->label, input->place.line);
        }
    }
}

static bool write_files(Rewrite *rewrite, Error *err)
{
    const Study *study = rewrite->study;
    const char *code = NULL;
    Study edited;
    if (!edit_remove_filter(study, &rewrite->notes, &code, err) || !study_edited(study, code, &edited, err) ||
        !edit_inputs(&edited, &code, err)) {
        return false;
    }
    set_file(rewrite, study->model->path, write_config(rewrite, code));
    note_lost_filters(rewrite);
    for (size_t i = 0; i < edited.inputs.count; i++) {
        const ModelInput *input = &edited.inputs.items[i];
        bool done =
            input->node && !input->opted_out && (input->event_time || contains_node(rewrite->timed, input->node));
        if (input->driving &&
            (!has_one_time(&edited, input, err) || (!done && !declare_event_time(rewrite, input, err)))) {
            return false;
        }
    }
    const Node *stored = project_node(rewrite->project, study->model->id);
    if (!config_text(stored ? stored : study->model, "event_time")) {
        LIST_PUSH(rewrite->arena, &rewrite->timed, study->model);
    }
    for (size_t i = 0; i < rewrite->timed.count; i++) {
        if (!protect_readers(rewrite, rewrite->timed.items[i], err)) {
            return false;
        }
    }
    return true;
}

static bool verify_reader(const Rewrite *rewrite, const Project *project, const Node *reader, Error *err)
{
    AuditRequest request = {.project = project,
                            .model = reader,
                            .warehouse = rewrite->study->request->warehouse,
                            .now = rewrite->study->request->now};
    Reading *reading = NULL;
    if (!reading_outline(rewrite->arena, audit_read_request(rewrite->arena, &request), true, &reading, err)) {
        return error_wrap(err, "checking the microbatch model %s, which reads the same input", reader->name);
    }
    for (size_t i = 0; i < reading->rendered.inputs.count; i++) {
        const InputUse *use = &reading->rendered.inputs.items[i];
        if (!use->opted_out && contains_node(rewrite->timed, use->node)) {
            error_set(err, ERROR_INPUT, "the microbatch model %s would start to see only one batch of %s", reader->name,
                      node_label(rewrite->arena, use->node));
            error_locate(err, use->file, use->line);
            return error_hint(err, "Add .render() to that ref or source, and convert again.");
        }
    }
    return true;
}

/* Loads the project with the new files: YAML anchors and macros can make an edit reach further than it looks. */
static bool verify(const Rewrite *rewrite, Error *err)
{
    ProjectOptions options = rewrite->project->options;
    const Project *project = NULL;
    options.overlays = (FileOverlays){0};
    for (size_t i = 0; i < rewrite->project->options.overlays.count; i++) {
        LIST_PUSH(rewrite->arena, &options.overlays, rewrite->project->options.overlays.items[i]);
    }
    for (size_t i = 0; i < rewrite->files.count; i++) {
        LIST_PUSH(rewrite->arena, &options.overlays, rewrite->files.items[i]);
    }
    if (!project_load(rewrite->arena, &options, &project, err)) {
        return error_wrap(err, "the rewrite does not load");
    }
    for (size_t i = 0; i < rewrite->project->nodes.count; i++) {
        const Node *before = rewrite->project->nodes.items[i];
        const Node *after = before->enabled ? project_node(project, before->id) : before;
        bool is_model = before->enabled && text_equal(before->id, rewrite->study->model->id);
        bool gains = after && config_text(after, "event_time") && !config_text(before, "event_time");
        if (!after || (is_model ? after->problem || !node_is_microbatch(after)
                                : before->enabled && gains != contains_node(rewrite->timed, before))) {
            error_set(err, ERROR_INPUT, "the edits do not give %s the config that it should have",
                      node_label(rewrite->arena, before));
            return error_hint(
                err, "A macro or a YAML anchor may set it. Make that change by hand; `audit` shows the proposal.");
        }
        if (contains_node(rewrite->readers, before) && before->enabled &&
            !verify_reader(rewrite, project, after, err)) {
            return false;
        }
    }
    return true;
}

/* Gives each text the byte order mark and line ends of the file that it replaces. */
static void restore_encoding(const Rewrite *rewrite)
{
    for (size_t i = 0; i < rewrite->files.count; i++) {
        FileOverlay *file = &rewrite->files.items[i];
        const char *old = NULL;
        Error ignored;
        if (file_read_raw(rewrite->arena, project_path(rewrite->arena, rewrite->project, file->path), &old, &ignored)) {
            file->text = diff_keep_encoding(rewrite->arena, old, file->text);
        }
    }
}

static bool check_model(const Project *project, const Node *model, Error *err)
{
    if (model->problem) {
        *err = *model->problem;
        return false;
    }
    if (project->options.manifest) {
        error_set(err, ERROR_INPUT, "a manifest has no files to rewrite");
        return error_hint(err, "Give --project-dir in place of --manifest.");
    }
    if (node_is_microbatch(model)) {
        error_set(err, ERROR_INPUT, "it is on microbatch already");
        return error_hint(err,
                          "`audit` checks such a model, and `replay --state DIR` compares it with its old version.");
    }
    if (model->python || !node_is_incremental(model)) {
        return error_set(err, ERROR_INPUT, "it is not an incremental SQL model");
    }
    return true;
}

static bool convert_model(Arena *arena, AuditRequest request, FileOverlays *files, ModelRewrite *out, Error *err)
{
    const Project *project = request.project;
    const Node *model = request.model;
    Assessment assessment;
    Rewrite rewrite = {.arena = arena, .project = project, .assessment = &assessment, .study = &assessment.study};
    /* The file as it is saved: dbt trims a model's code. */
    Node saved = *model;
    request.model = &saved;
    if (!check_model(project, model, err) || !is_own_file(&rewrite, model, err) ||
        !read_file(&rewrite, model->path, &saved.code, err) || !assess_model(arena, &request, &assessment, err) ||
        !check_findings(&rewrite, err) || !check_proposal(&assessment, err) || !write_files(&rewrite, err) ||
        !verify(&rewrite, err)) {
        return false;
    }
    restore_encoding(&rewrite);
    for (size_t i = 0; i < assessment.caveats.count; i++) {
        LIST_PUSH(arena, &rewrite.notes, assessment.caveats.items[i]);
    }
    out->notes = rewrite.notes;
    facts_add(arena, &out->config, "event_time", datum_text(assessment.study.event_time));
    facts_add(arena, &out->config, "batch_size", datum_text(period_name(assessment.study.batch_size)));
    facts_add(arena, &out->config, "lookback", datum_integer(assessment.proposal.lookback));
    facts_add(arena, &out->config, "begin", datum_text(instant_brief(arena, assessment.proposal.begin)));
    for (size_t i = 0; i < rewrite.files.count; i++) {
        FileOverlay *known = find_file(*files, rewrite.files.items[i].path);
        if (known) {
            *known = rewrite.files.items[i];
        } else {
            LIST_PUSH(arena, files, rewrite.files.items[i]);
        }
    }
    return true;
}

static const Node *with_choices(Arena *arena, const Node *model, Facts config)
{
    for (size_t i = 0; i < config.count; i++) {
        Datum value = config.items[i].value;
        json_t *json = value.kind == DATUM_TEXTS     ? json_array()
                       : value.kind == DATUM_INTEGER ? json_integer(value.integer)
                                                     : json_string(value.text);
        for (size_t k = 0; k < value.texts.count; k++) {
            json_array_append_new(json, json_string(value.texts.items[k]));
        }
        model = node_with_config(arena, model, config.items[i].key, json);
    }
    return model;
}

bool convert_models(Arena *arena, const ConversionRequest *request, Conversion *out, Error *err)
{
    *out = (Conversion){.project = request->project};
    Nodes models = {0};
    for (size_t i = 0; i < request->candidates.count; i++) {
        LIST_PUSH(arena, &models, request->candidates.items[i].model);
    }
    Nodes ordered = reach_ancestry(arena, request->project, models);
    for (size_t i = 0; i < ordered.count * models.count; i++) {
        const Candidate *candidate = &request->candidates.items[i % models.count];
        if (candidate->model != ordered.items[i / models.count]) {
            continue;
        }
        ModelRewrite rewrite = {.model = candidate->model, .move.effort = EFFORT_AUTOMATIC};
        AuditRequest audit = {
            .project = out->project,
            .model = with_choices(arena, project_node(out->project, candidate->model->id), candidate->config),
            .warehouse = request->warehouse,
            .db = request->db,
            .now = request->now,
            .loaded_at = candidate->loaded_at};
        ProjectOptions options = request->project->options;
        if (convert_model(arena, audit, &out->files, &rewrite, err)) {
            options.overlays = out->files;
            if (!project_load(arena, &options, &out->project, err)) {
                return false;
            }
        } else if (error_is_refusal(err)) {
            rewrite.move.effort = EFFORT_NEEDS_INPUT;
            LIST_PUSH(arena, &rewrite.move.obstacles,
                      (Finding){.code = "convert.refused",
                                .message = arena_strdup(arena, err->message),
                                .fix.text = arena_strdup(arena, err->hint)});
        } else {
            return false;
        }
        LIST_PUSH(arena, &out->models, rewrite);
    }
    return true;
}

bool convert_audit(Arena *arena, AuditRequest request, Facts config, ModelReport *report, Error *err)
{
    request.model = node_is_microbatch(request.model) ? request.model : with_choices(arena, request.model, config);
    if (!audit_model(arena, &request, report, err)) {
        return false;
    }
    Move *move = &report->audit->move;
    move->effort = node_is_microbatch(request.model)              ? EFFORT_DONE
                   : report->audit->verdict == VERDICT_READY      ? EFFORT_AUTOMATIC
                   : report->audit->verdict == VERDICT_UNSUITABLE ? EFFORT_REDESIGN
                                                                  : EFFORT_NEEDS_INPUT;
    for (size_t i = 0; move->effort > EFFORT_AUTOMATIC && i < report->findings.count; i++) {
        if (report->findings.items[i].severity != SEVERITY_INFO) {
            LIST_PUSH(arena, &move->obstacles, report->findings.items[i]);
        }
    }
    return true;
}
