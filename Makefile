# `make` builds build/batchproof. Further targets are in mk/.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
LIBRARIES := libpq sqlite3 odbc jansson yaml-0.1 libpcre2-8 libcrypto
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes

MACOS_FLAGS := -include src/base/ascii_ctype.h
ifeq ($(shell uname),Darwin)
SYSTEM_FLAGS := $(MACOS_FLAGS)
# Homebrew keeps these two off pkg-config's path.
BREW := $(shell brew --prefix 2>/dev/null)
FIND_PACKAGES := PKG_CONFIG_PATH="$$PKG_CONFIG_PATH:$(BREW)/opt/libpq/lib/pkgconfig:$(BREW)/opt/sqlite/lib/pkgconfig"
endif
PKG_CONFIG ?= $(FIND_PACKAGES) pkg-config

# Expanded late: pkg-config and the libraries may be installed only by the first recipe.
LIBRARY_HEADERS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))
COMPILE_FLAGS = -std=c11 -D_GNU_SOURCE -DBATCHPROOF_VERSION='"$(VERSION)"' -Isrc -I. -pthread \
	$(SYSTEM_FLAGS) $(LIBRARY_HEADERS)
LINK_FLAGS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -pthread -ldl -lm

SOURCES := $(sort $(shell find src checks adapters reports -name '*.c'))
ASSETS := $(sort $(shell find assets -type f ! -name '.*'))
OBJECTS := $(filter-out $(BUILD)/src/main.o,$(SOURCES:%.c=$(BUILD)/%.o)) $(BUILD)/assets.o

.PHONY: all demo clean build-packages
.DELETE_ON_ERROR:

all: $(BUILD)/batchproof

demo: $(BUILD)/batchproof
	@$(BUILD)/batchproof demo

clean:
	rm -rf $(BUILD)

build-packages:
	@$(FIND_PACKAGES) scripts/need-packages build

$(BUILD)/batchproof: $(BUILD)/src/main.o $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK_FLAGS)

$(BUILD)/%.o: %.c | build-packages
	@echo "cc $<"
	@mkdir -p $(@D)
	@$(CC) $(COMPILE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/assets.o: $(ASSETS) scripts/embed-assets src/base/assets.h | build-packages
	@mkdir -p $(@D)
	@scripts/embed-assets $(ASSETS) >$(BUILD)/assets.c
	@$(CC) $(COMPILE_FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $(BUILD)/assets.c

include $(wildcard mk/*.mk)
-include $(SOURCES:%.c=$(BUILD)/%.d)
