#include "base/assets.h"

#include "base/text.h"

const char *asset_text(const char *path)
{
    const Asset *asset = ASSETS;
    while (asset->path && !text_equal(asset->path, path)) {
        asset++;
    }
    return asset->text;
}
