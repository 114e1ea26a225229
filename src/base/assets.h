/* The files under assets/, compiled into the binary. */
#ifndef BASE_ASSETS_H
#define BASE_ASSETS_H

typedef struct {
    const char *path; /* below assets/, such as "demo/dbt_project.yml" */
    const char *text;
} Asset;

/* Sorted by path, and ended by a NULL path. */
extern const Asset ASSETS[];

/* NULL where there is no such file. */
const char *asset_text(const char *path);

#endif
