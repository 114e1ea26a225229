# Installation and packages. docs/install.md describes them.
PREFIX ?= /usr/local
GENERATED := $(addprefix $(BUILD)/generated/,man bash zsh fish)
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions
DOCUMENTS := $(wildcard README.md docs/*)

INSTALLED_BINARY = $(DESTDIR)$(PREFIX)/bin/batchproof
INSTALLED_MAN = $(DESTDIR)$(PREFIX)/share/man/man1/batchproof.1
INSTALLED_BASH = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/batchproof
INSTALLED_ZSH = $(DESTDIR)$(ZSH_COMPLETIONS)/_batchproof
INSTALLED_FISH = $(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/batchproof.fish
INSTALLED_DOCS = $(DESTDIR)$(PREFIX)/share/doc/batchproof

# MODE, FROM, TO. The install of macOS makes no folders on the way.
install_file = (umask 022 && mkdir -p "$$(dirname "$3")") && install -m $1 $2 "$3"

.PHONY: install uninstall dist deb test-install

$(BUILD)/generated/%: $(BUILD)/batchproof
	@mkdir -p $(@D)
	@$(BUILD)/batchproof generate $* >$@

install: $(BUILD)/batchproof $(GENERATED)
	$(call install_file,755,$(BUILD)/batchproof,$(INSTALLED_BINARY))
	$(call install_file,644,$(BUILD)/generated/man,$(INSTALLED_MAN))
	$(call install_file,644,$(BUILD)/generated/bash,$(INSTALLED_BASH))
	$(call install_file,644,$(BUILD)/generated/zsh,$(INSTALLED_ZSH))
	$(call install_file,644,$(BUILD)/generated/fish,$(INSTALLED_FISH))
	@for file in $(DOCUMENTS); do $(call install_file,644,$$file,$(INSTALLED_DOCS)/$$file) || exit; done

uninstall:
	rm -f "$(INSTALLED_BINARY)" "$(INSTALLED_MAN)" "$(INSTALLED_BASH)" "$(INSTALLED_ZSH)" "$(INSTALLED_FISH)"
	rm -rf "$(INSTALLED_DOCS)"

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=batchproof-$(VERSION)/ --output=$(BUILD)/batchproof-$(VERSION).tar.gz HEAD

deb: $(BUILD)/batchproof
	@scripts/need-packages deb
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/batchproof PREFIX=/usr ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	scripts/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

test-install: $(BUILD)/batchproof
	@scripts/need-packages install-test
	MAKE='$(MAKE)' tests/install/run $(VERSION) $(abspath $(BUILD))
