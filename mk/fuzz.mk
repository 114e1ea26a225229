# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS; `make fuzz-jinja` runs one. Corpora and findings stay in
# $(FUZZ). The first corpus is cut from the tests' own templates and SQL, a line to an input.
FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
FUZZ_TARGETS := jinja sql
FUZZ_SEEDS_jinja := grep -h '^{' tests/jinja/cases/*.txt
FUZZ_SEEDS_sql := grep -h '^ *[^ ]*(*"' tests/sql/*_test.c | cut -d '"' -f 2- | sed 's/^/  /'
FUZZ_FLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D__SANITIZE_ADDRESS__

.PHONY: fuzz $(FUZZ_TARGETS:%=fuzz-%) fuzz-packages

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzz-packages: build-packages
	@scripts/need-packages fuzz

$(FUZZ)/%.o: %.c | fuzz-packages
	@echo "cc $<"
	@mkdir -p $(@D)
	@clang $(COMPILE_FLAGS) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

fuzz_objects = $(patsubst %.c,$(FUZZ)/%.o,tests/fuzz/$1.c $(filter-out src/base/assets.c,$(filter src/base/% src/$1/%,$(SOURCES))))
$(FUZZ)/jinja: $(call fuzz_objects,jinja)
$(FUZZ)/sql: $(call fuzz_objects,sql)
$(FUZZ_TARGETS:%=$(FUZZ)/%):
	@echo "link $@"
	@clang $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(LINK_FLAGS)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: $(FUZZ)/%
	@mkdir -p $<-corpus
	@$(FUZZ_SEEDS_$*) | split -l 1 -a 4 - $<-corpus/seed-
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=1024 -timeout=60 -rss_limit_mb=3000 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$<- $<-corpus

-include $(SOURCES:%.c=$(FUZZ)/%.d)
