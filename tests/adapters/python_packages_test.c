#include "adapters/drivers/python_packages.h"
#include "base/file.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *here(const char *path)
{
    return file_join(test_arena(), test_directory(), path);
}

static void leave_every_environment(void)
{
    unsetenv("VIRTUAL_ENV");
    unsetenv("CONDA_PREFIX");
    unsetenv("PATH");
}

static void expect_found(const char *path)
{
    const char *found = python_package_file(test_arena(), "driver/lib*.so");
    cr_assert_not_null(found, "%s", path);
    expect_text(found, file_absolute(test_arena(), path));
}

TestSuite(python_packages, .init = leave_every_environment);

Test(python_packages, come_from_the_active_environment_before_that_of_dbt)
{
    const char *of_dbt = test_write("pipx/dbt/lib/python3.11/site-packages/driver/libdriver.so", "");
    const char *of_conda = test_write("conda/lib/python3.12/site-packages/driver/libdriver.so", "");
    const char *of_venv = test_write("venv/lib/python3.13/site-packages/driver/libdriver.so", "");
    cr_expect_null(python_package_file(test_arena(), "driver/lib*.so"));

    test_write("project/dbt/dbt_project.yml", "");
    test_write("bin/other", "");
    cr_assert_eq(chmod(test_write("pipx/dbt/bin/dbt", ""), 0755), 0);
    cr_assert_eq(symlink("../pipx/dbt/bin/dbt", here("bin/dbt")), 0);
    setenv("PATH", arena_printf(test_arena(), "%s:%s", here("project"), here("bin")), 1);
    expect_found(of_dbt);
    setenv("CONDA_PREFIX", here("conda"), 1);
    expect_found(of_conda);
    setenv("VIRTUAL_ENV", here("venv"), 1);
    expect_found(of_venv);
    unlink(of_venv);
    expect_found(of_conda);
}

Test(python_packages, are_found_in_each_layout_and_under_any_name)
{
    setenv("VIRTUAL_ENV", here("my [env]*"), 1);
    const char *folders[] = {"lib64/python3.9/site-packages", "lib/python3.11/dist-packages",
                             "lib/python/site-packages"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *file = test_write(arena_printf(test_arena(), "my [env]*/%s/driver/libdriver.so", folders[i]), "");
        expect_found(file);
        unlink(file);
    }
}
