/* Models given by the path of a file that dbt would not find. */
#include "base/file.h"
#include "dbt/project/loader.h"

static const Draft *find_model(const Loader *loader, const char *stem, const char *absolute)
{
    Arena *arena = loader->arena;
    const Draft *namesake = NULL;
    for (size_t i = 0; i < loader->drafts.count; i++) {
        const Draft *draft = loader->drafts.items[i];
        if (draft->node.kind == NODE_MODEL && text_equal(path_stem(arena, draft->node.path), stem)) {
            if (text_equal(file_absolute(arena, project_path(arena, loader->project, draft->node.path)), absolute)) {
                return draft;
            }
            namesake = namesake ? namesake : draft;
        }
    }
    return namesake;
}

/* A copy of one of the project's models stands in its place: it has that model's folder and properties. */
static void stand_in_for(Loader *loader, Draft *draft, const Draft *namesake)
{
    loader_describe(loader, draft, namesake->properties);
    draft->node.fqn = namesake->node.fqn;
    draft->node.id = arena_printf(loader->arena, "%s.%zu", draft->node.id, draft->node.position);
    draft->hidden = true;
}

static bool add_loose_file(Loader *loader, const char *given, Error *err)
{
    Arena *arena = loader->arena;
    const char *stem = path_stem(arena, given);
    const char *absolute = file_absolute(arena, given);
    const Draft *namesake = find_model(loader, stem, absolute);
    if (namesake && absolute &&
        text_equal(file_absolute(arena, project_path(arena, loader->project, namesake->node.path)), absolute)) {
        return true;
    }
    bool from_here = text_equal(loader->project->directory, ".");
    PackageFile file = {.path = from_here || !absolute ? given : absolute, .below = stem};
    Draft *draft = loader_add_draft(loader, loader->packages.items[0], NODE_MODEL, file, stem);
    if (absolute || from_here ? !loader_read_file(loader, file.path, &draft->node.code, err)
                              : !file_read(arena, given, &draft->node.code, err)) {
        return false;
    }
    if (namesake) {
        stand_in_for(loader, draft, namesake);
    }
    loader_parse_node(loader, draft);
    return true;
}

bool loader_add_loose_files(Loader *loader, Error *err)
{
    Strings files = loader->project->options.loose_files;
    for (size_t i = 0; i < files.count; i++) {
        if (!add_loose_file(loader, files.items[i], err)) {
            return false;
        }
    }
    return true;
}

static void invent_input(Loader *loader, const Node *reader, const Reference *reference)
{
    const Target *target = &loader->project->target;
    PackageFile file = {.path = reader->path, .below = ""};
    Draft *draft = loader_add_draft(loader, loader->packages.items[0], NODE_SOURCE, file, reference->name);
    Node *node = &draft->node;
    node->source_name = reference->source_name;
    node->package = reference->package ? reference->package : node->package;
    node->version = reference->version;
    if (node->source_name) {
        node->id = arena_printf(loader->arena, "source.%s.%s.%s", node->package, node->source_name, node->name);
    }
    const char *table = node->version ? arena_printf(loader->arena, "%s_v%s", node->name, node->version) : node->name;
    node->relation =
        loader_relation(loader, NULL, target->database, node->source_name ? node->source_name : target->schema, table);
    loader_configure(loader, draft, NULL);
    loader_register(loader, node->position);
}

void loader_invent_inputs(Loader *loader)
{
    for (size_t i = 0; i < loader->drafts.count; i++) {
        const Draft *draft = loader->drafts.items[i];
        for (size_t j = 0; j < draft->parsed.references.count; j++) {
            const Reference *reference = &draft->parsed.references.items[j];
            if (!macros_resolve(loader->macros, draft->node.package, reference)) {
                invent_input(loader, &draft->node, reference);
            }
        }
    }
}
