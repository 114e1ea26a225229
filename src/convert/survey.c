#include "convert/survey.h"

#include "convert/edits.h"
#include "convert/effects.h"
#include "dbt/context/parse.h"

/* One file may declare thousands of sources, each with a model of its own. */
typedef struct SurveyedFile {
    const char *path;
    yaml_document_t *document;
} SurveyedFile;

/* The models that share a macro mostly edit it alike. */
typedef struct SurveyedEdit {
    const char *texts;
    bool is_harmless;
    Error harm;
} SurveyedEdit;

bool survey_properties(Survey *survey, const Project *project, const char *path, const Node *node, Error *err)
{
    SurveyedFile *file = NULL;
    for (size_t i = 0; i < survey->files.count && !file; i++) {
        file = text_equal(survey->files.items[i]->path, path) ? survey->files.items[i] : NULL;
    }
    if (!file) {
        const char *yaml = NULL;
        if (!file_set_read(survey->arena, &(FileSet){.project = project}, path, &yaml, err)) {
            return false;
        }
        file = ARENA_NEW(survey->arena, SurveyedFile);
        *file = (SurveyedFile){path, yaml_text_load(survey->arena, yaml)};
        LIST_PUSH(survey->arena, &survey->files, file);
    }
    const yaml_node_t *entry = NULL;
    return properties_find_entry(survey->arena, file->document, node, &entry, err);
}

static bool check_macros(Arena *arena, const AuditRequest *request, FileOverlays macros, Error *err)
{
    Effects effects = {.request = &(ConversionRequest){.warehouse = request->warehouse, .now = request->now},
                       .before = request->project,
                       .after = request->project};
    for (size_t i = 0; i < macros.count; i++) {
        effects.after = project_with_macro_file(arena, effects.after, macros.items[i].path, macros.items[i].text);
    }
    return effects_check(&effects, err);
}

bool survey_macros(Survey *survey, const AuditRequest *request, FileOverlays macros, Error *err)
{
    Arena scratch = {0};
    Text texts = {.arena = &scratch};
    for (size_t i = 0; i < macros.count; i++) {
        text_addf(&texts, "%s\n%s\n", macros.items[i].path, macros.items[i].text);
    }
    SurveyedEdit *edit = NULL;
    for (size_t i = 0; i < survey->edits.count && !edit; i++) {
        edit = text_equal(survey->edits.items[i]->texts, text_string(&texts)) ? survey->edits.items[i] : NULL;
    }
    if (!edit) {
        edit = ARENA_NEW(survey->arena, SurveyedEdit);
        edit->texts = arena_strdup(survey->arena, text_string(&texts));
        edit->is_harmless = check_macros(&scratch, request, macros, &edit->harm);
        LIST_PUSH(survey->arena, &survey->edits, edit);
    }
    arena_release(&scratch);
    if (!edit->is_harmless) {
        *err = edit->harm;
    }
    return edit->is_harmless;
}
