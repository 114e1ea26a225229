# `make wheel` builds a wheel that holds its libraries, for any Linux with this glibc or a later one.
WHEEL := $(abspath $(BUILD))/wheel
WHEEL_GLIBC := 2.17
WHEEL_CFLAGS ?= -O2
# That glibc would make macros of the string functions, which take no compound literal.
WHEEL_CPPFLAGS := -DBUNDLED_LIBRARIES -D__NO_STRING_INLINES
# conda-forge builds these for that glibc. Some of its builds of SQLite draw in ICU, which changes upper() and like.
WHEEL_PACKAGES := sysroot_linux-64=$(WHEEL_GLIBC) libpq=18 openssl=3 unixodbc=2.3 jansson=2 yaml=0.2 pcre2=10 \
	libsqlite=3.53.4=h0c1763c_0 tzdata
WHEEL_LIBRARIES := $(WHEEL)/libraries
WHEEL_SYSROOT := $(WHEEL_LIBRARIES)/x86_64-conda-linux-gnu/sysroot
WHEEL_TOOLS := $(WHEEL)/tools
WHEEL_PLATFORM := manylinux_$(subst .,_,$(WHEEL_GLIBC))_x86_64
WHEEL_FILE := $(abspath $(BUILD))/batchproof-$(VERSION)-py3-none-$(WHEEL_PLATFORM).whl

.PHONY: wheel wheel-libraries test-wheel test-wheel-hosts

$(WHEEL_LIBRARIES)/conda-meta/history: mk/wheel.mk
	@[ "$$(uname -sm)" = "Linux x86_64" ] || \
		{ echo "The wheel is built on x86-64 Linux. On this machine, run: pip install ." >&2 && exit 1; }
	@command -v micromamba >/dev/null || \
		{ echo "Install micromamba. For this machine alone, this is enough: pip install ." >&2 && exit 1; }
	rm -rf $(WHEEL_LIBRARIES) $(WHEEL)/objects*
	micromamba create --yes --quiet --prefix $(WHEEL_LIBRARIES) --channel conda-forge $(WHEEL_PACKAGES)

wheel-libraries: $(WHEEL_LIBRARIES)/conda-meta/history

wheel: wheel-libraries
	@scripts/python-env $(WHEEL_TOOLS) hatchling patchelf auditwheel
	rm -rf $(WHEEL)/tree $(BUILD)/batchproof-*.whl
	$(MAKE) install BUILD=$(WHEEL)/objects$(firstword $(WHEEL_CFLAGS)) DESTDIR=$(WHEEL)/tree PREFIX= CFLAGS='$(WHEEL_CFLAGS)' \
		CPPFLAGS='$(WHEEL_CPPFLAGS)' PKG_CONFIG='env PKG_CONFIG_LIBDIR=$(WHEEL_LIBRARIES)/lib/pkgconfig pkg-config' \
		CC='$(CC) --sysroot=$(WHEEL_SYSROOT) -B$(WHEEL_SYSROOT)/usr/lib64' LDFLAGS='-s -Wl,-rpath,$(WHEEL_LIBRARIES)/lib'
	PATH="$(WHEEL_TOOLS)/bin:$$PATH" python -B scripts/wheel/bundle_libraries.py $(WHEEL_LIBRARIES) $(WHEEL)/tree
	BATCHPROOF_TREE=$(WHEEL)/tree BATCHPROOF_PLATFORM=$(WHEEL_PLATFORM) \
		$(WHEEL_TOOLS)/bin/hatchling build --target wheel --directory $(BUILD)

test-wheel: wheel test-packages
	tests/with-postgres tests/install/wheel $(VERSION) $(WHEEL_FILE) $(WHEEL_TOOLS)/bin/auditwheel

test-wheel-hosts: wheel test-packages
	tests/install/wheel-hosts $(VERSION) $(WHEEL_FILE) $(WHEEL_SYSROOT) $(WHEEL_TOOLS)/bin/patchelf
