# Tests and static checks. `make test ONLY='compare/*'` runs the matching suites alone.
TEST_SOURCES := $(sort $(shell find tests -name '*_test.c') $(wildcard tests/support/*.c))
C_FILES := $(sort $(shell find src checks adapters reports tests -name '*.[ch]'))
TIDY_FILES ?= $(filter %.c,$(C_FILES))
# How far the static analyzer follows the paths of one function. Its own 225000 takes five times as long.
ANALYZER_NODES ?= 40000
SANITIZERS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: test sanitize format lint tidy test-packages lint-packages

test-packages: build-packages
	@scripts/need-packages test

lint-packages: test-packages
	@scripts/need-packages lint

$(TEST_SOURCES:%.c=$(BUILD)/%.o): WARNINGS := -Wall -Wextra
$(TEST_SOURCES:%.c=$(BUILD)/%.o): | test-packages

$(BUILD)/run-tests: $(TEST_SOURCES:%.c=$(BUILD)/%.o) $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK_FLAGS) $(shell pkg-config --libs criterion)

# Two tests for each core, as a test often waits for its database.
test: $(BUILD)/batchproof $(BUILD)/run-tests
	BATCHPROOF=$(abspath $(BUILD)/batchproof) tests/with-postgres $(BUILD)/run-tests --jobs $$((2 * $$(nproc))) \
		$(if $(ONLY),--filter '$(ONLY)')

# The slowest seeded suites draw fewer models here than in `make test`.
sanitize:
	SHORTCUT_SEEDS=1-6 EQUIVALENCE_SEEDS=1-2 $(MAKE) test BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZERS)'

format: lint-packages
	clang-format -i $(C_FILES)

tidy: lint-packages
	@printf '%s\n' $(TIDY_FILES) | xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(COMPILE_FLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

lint: tidy
	clang-format --dry-run --Werror $(C_FILES)
	scripts/python-env $(BUILD)/python/lint ruff
	$(BUILD)/python/lint/bin/ruff check .
	$(BUILD)/python/lint/bin/ruff format --check .

-include $(TEST_SOURCES:%.c=$(BUILD)/%.d)
