# Random old-style graphs, moved by `migrate --write` and built by real dbt. For more: make conformance-moves SEEDS=1-200
.PHONY: conformance conformance-moves

conformance: conformance-moves

$(BUILD)/frozen-clock.so: tests/moves/frozen_clock.c | build-packages
	@echo "link $@"
	@mkdir -p $(@D)
	@$(CC) -std=c11 -Wall -O1 -shared -fPIC -o $@ $<

conformance-moves: $(BUILD)/batchproof $(BUILD)/frozen-clock.so conformance-packages
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) FROZEN_CLOCK=$(abspath $(BUILD))/frozen-clock.so tests/with-postgres \
		$(DBT_ENV)/bin/python -B -m tests.moves.conform $(BUILD)/batchproof $(BUILD)/moves $(or $(SEEDS),1-50)
