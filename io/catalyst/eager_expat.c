/* Ranks that draw something translucent swap their data as XML with a binary tail. Older VTK finds that tail by
 * feeding Expat single characters, whose parsing Expat 2.6 and Debian's patched 2.5 put off (VTK bug 19258), so the
 * data is lost. The module stands ahead of Expat in the search for symbols, and makes its parsers answer at once. */
#include <dlfcn.h>

// NOLINTNEXTLINE(readability-identifier-naming)
__attribute__((visibility("default"))) void *XML_ParserCreate(const char *encoding) {
  void *expat = dlopen("libexpat.so.1", RTLD_LAZY);
  if (!expat) return 0;
  void *(*create)(const char *);
  unsigned char (*defer)(void *, unsigned char);
  *(void **)&create = dlsym(expat, "XML_ParserCreate");
  *(void **)&defer = dlsym(expat, "XML_SetReparseDeferralEnabled");
  void *parser = create(encoding);
  if (parser && defer) defer(parser, 0);
  return parser;
}
