# `make macos` compiles every source file for macOS on Apple silicon, with Zig's copy of Apple's headers. It links
# nothing, so the other libraries' headers can be those of the wheel.
MACOS := $(BUILD)/macos
ZIG_ENV := $(BUILD)/python/zig
MACOS_CC = ZIG_GLOBAL_CACHE_DIR=$(MACOS)/cache ZIG_LOCAL_CACHE_DIR=$(MACOS)/cache \
	$(ZIG_ENV)/lib/python*/site-packages/ziglang/zig cc -target aarch64-macos.13.0
# Less two that are a matter of style, on which gcc is silent.
MACOS_WARNINGS := $(WARNINGS) -Werror -Wno-enum-float-conversion -Wno-missing-field-initializers

.PHONY: macos zig

macos: $(SOURCES:%.c=$(MACOS)/%.o)
	@echo "Compiled $(words $^) files for macOS."

zig:
	@scripts/python-env $(ZIG_ENV) ziglang==0.17.1

$(MACOS)/%.o: SYSTEM_FLAGS := $(MACOS_FLAGS)
$(MACOS)/%.o: LIBRARY_HEADERS = -idirafter $(WHEEL_LIBRARIES)/include
$(MACOS)/%.o: %.c | zig wheel-libraries
	@mkdir -p $(@D)
	@$(MACOS_CC) $(COMPILE_FLAGS) $(MACOS_WARNINGS) -O0 -g0 -fno-sanitize=undefined -MMD -MP -c -o $@ $<

-include $(SOURCES:%.c=$(MACOS)/%.d)
