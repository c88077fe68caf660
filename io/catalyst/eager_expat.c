/* Ranks that draw something translucent swap their data as XML with a binary tail. Older VTK finds that tail by
 * feeding Expat single characters, whose parsing Expat 2.6 and Debian's patched 2.5 put off (VTK bug 19258), so the
 * data is lost. The module stands ahead of Expat in the search for symbols, and makes its parsers answer at once. */
#include <dlfcn.h>
#include <stddef.h>

typedef void *Create(const char *encoding);
typedef unsigned char Defer(void *parser, unsigned char on);

__attribute__((visibility("default"))) Create XML_ParserCreate;

void *XML_ParserCreate(const char *encoding) {
  void *expat = dlopen("libexpat.so.1", RTLD_LAZY);
  void *parser = expat ? ((Create *)dlsym(expat, "XML_ParserCreate"))(encoding) : NULL;
  Defer *defer = parser ? (Defer *)dlsym(expat, "XML_SetReparseDeferralEnabled") : NULL;
  if (defer) defer(parser, 0);
  return parser;
}
