#include "classes.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/path.h"
#include "agent/adapters/common/prefix.h"
#include "class_files.h"
#include "names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { PATH_SIZE = 1024 };

/* A main class in one of these only starts the application. */
static const char *const launchers[] = {"clojure/",
                                        "com/intellij/",
                                        "com/sun/",
                                        "io/quarkus/",
                                        "io/vertx/",
                                        "jdk/",
                                        "org/apache/catalina/",
                                        "org/apache/maven/",
                                        "org/codehaus/",
                                        "org/eclipse/",
                                        "org/gradle/",
                                        "org/jboss/",
                                        "org/jruby/",
                                        "org/junit/",
                                        "org/openjdk/",
                                        "org/springframework/",
                                        "scala/",
                                        "worker/org/gradle/",
                                        NULL};

/* These are shared by many owners, who are told apart by the next part. */
static const char *const hosts[] = {"com/github/", "com/google/", "io/github/", "org/apache/",
                                    NULL};

/* Libraries are published under these, and a program in the unnamed package is not. */
static const char *const publishers[] = {"com/",   "io/",    "net/",     "org/",    "jakarta/",
                                         "kotlin", "scala/", "clojure/", "groovy/", NULL};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

/* Gives the length of "com/acme/" in "com/acme/shop/Cart", and of "shop/" in "shop/cart/Item". */
static size_t top_package_length(const char *class)
{
    int parts = 1 + (strcspn(class, "/") <= 3 && !starts_with(class, "app/"));
    size_t length = 0;
    for (parts += starts_with_any(class, hosts); parts && strchr(class + length, '/'); parts--)
        length += strcspn(class + length, "/") + 1;
    return length;
}

/* ---- The main class ----------------------------------------------------------------------- */

static void take_main_class(struct classes *classes, const char *text)
{
    char *name = classes->own_prefix;
    snprintf(name, sizeof classes->own_prefix, "%.*s", (int)strcspn(text, " \r\n"), text);
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '/';
    classes->has_own_prefix = name[0] && !starts_with_any(name, launchers);
    name[top_package_length(name)] = '\0';
}

/* Spring Boot's main class is its launcher, and it has a key of its own for the application's. */
static void read_manifest(struct classes *classes, const char *jar)
{
    static const char *const keys[] = {"Main-Class: ", "Start-Class: "};
    struct target *target = classes->jvm->target;
    char path[PATH_SIZE];
    size_t size;
    char *manifest = hotspot_read_resource(
        target, path_absolute(path, sizeof path, target_working_folder(target), jar),
        "META-INF/MANIFEST.MF", &size);
    for (size_t i = 0; manifest && i < COUNT_OF(keys); i++) {
        const char *line = strstr(manifest, keys[i]);
        if (line)
            take_main_class(classes, line + strlen(keys[i]));
    }
    free(manifest);
    const char *slash = strrchr(jar, '/');
    snprintf(classes->main_jar, sizeof classes->main_jar, "%.*s", NAME_SIZE - 1,
             slash ? slash + 1 : jar);
}

/* The JVM's command begins with a jar, a class, "module/class", or the launcher of source files. */
static void read_command(struct classes *classes)
{
    struct target *target = classes->jvm->target;
    char command[PATH_SIZE] = "", file[PATH_SIZE / 2];
    target_read_fresh(target, target_u64(target, classes->jvm->at.command), command,
                      sizeof command - 1);
    if (sscanf(command, "jdk.compiler/com.sun.tools.javac.launcher.%*s %511s", file) == 1) {
        if (path_absolute(classes->launched_file, sizeof classes->launched_file,
                          target_working_folder(target), file) == file)
            classes->launched_file[0] = '\0';
        return;
    }
    size_t length = strcspn(command, " ");
    for (size_t i = 1; target_argument(target, i); i++) /* A jar's path may hold spaces. */
        if (strcmp(target_argument(target, i - 1), "-jar") == 0 &&
            starts_with(command, target_argument(target, i)))
            length = strlen(target_argument(target, i));
    command[length] = '\0';
    const char *suffix = strrchr(command, '.'), *slash = strrchr(command, '/');
    if (suffix && (strcmp(suffix, ".jar") == 0 || strcmp(suffix, ".war") == 0))
        read_manifest(classes, command);
    else
        take_main_class(classes, slash ? slash + 1 : command);
}

/* ---- A class's origin --------------------------------------------------------------------- */

/* Turns a URL's path into one for hotspot_read_resource, with nothing after its last name. Spring
 * Boot leads into a jar with "!/" or "/!", and Tomcat with an asterisk and a slash. */
static void tidy_location(char *path)
{
    char *out = path;
    for (const char *in = path + strcspn(path, "/"); *in;) {
        if (in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
            *out++ = (char)strtoul((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 3;
        } else if (starts_with(in, "/!") || starts_with(in, "*/")) {
            *out++ = '!';
            *out++ = '/';
            in += 2;
        } else {
            *out++ = *in++;
        }
    }
    while (out > path && strchr("!/", out[-1]))
        out--;
    *out = '\0';
}

/* Gives false for a class of the JDK's image, and for one that was defined without a location. */
static bool read_location(const struct jvm *jvm, uint64_t mirror, char path[PATH_SIZE])
{
    uint64_t domain = hotspot_field(jvm, mirror, FIELD_DOMAIN);
    if (!domain)
        domain = hotspot_field(jvm, mirror, FIELD_INJECTED_DOMAIN);
    uint64_t url =
        hotspot_field(jvm, hotspot_field(jvm, domain, FIELD_CODE_SOURCE), FIELD_LOCATION);
    if (!hotspot_read_string(jvm, hotspot_field(jvm, url, FIELD_PROTOCOL), path, PATH_SIZE) ||
        strcmp(path, "jrt") == 0 ||
        !hotspot_read_string(jvm, hotspot_field(jvm, url, FIELD_PATH), path, PATH_SIZE))
        return false;
    tidy_location(path);
    return path[0] != '\0';
}

/* JDK 8 has no modules. The classes that later releases load first get theirs only afterwards. */
static const char *module_of(const struct jvm *jvm, uint64_t mirror, const char *class)
{
    char name[NAME_SIZE];
    uint64_t module = hotspot_field(jvm, mirror, FIELD_MODULE);
    if (hotspot_read_string(jvm, hotspot_field(jvm, module, FIELD_NAME), name, sizeof name))
        return store_text(jvm->store, name);
    if (!hotspot_is_of_jdk(class))
        return NULL;
    return !module && hotspot_field_address(jvm, mirror, FIELD_MODULE) ? "java.base" : "JDK";
}

static bool is_in_own_package(const struct classes *classes, const char *class, bool is_in_main_jar)
{
    if (!classes->has_own_prefix || hotspot_is_of_jdk(class))
        return false;
    if (classes->own_prefix[0])
        return starts_with(class, classes->own_prefix);
    return !hotspot_package_length(class) ||
           (is_in_main_jar && !starts_with_any(class, publishers));
}

/* Gives "guava" for "guava-31.1-jre.jar". */
static const char *jar_name(struct store *store, const char *file)
{
    size_t length = 1, whole = strlen(file) - strlen(".jar");
    while (length < whole && !(file[length] == '-' && isdigit((unsigned char)file[length + 1])))
        length++;
    return store_format(store, "%.*s", (int)length, file);
}

/* A library that was merged into the main jar has only its Java package to go by. */
static const char *merged_name(struct store *store, const char *class)
{
    char name[NAME_SIZE];
    size_t length = top_package_length(class);
    snprintf(name, sizeof name, "%.*s", (int)(length - (length > 0)), class);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return store_text(store, name);
}

static void place_class(const struct classes *classes, const char *location,
                        struct java_class *class)
{
    struct store *store = classes->jvm->store;
    const char *slash = strrchr(location, '/'), *file = slash ? slash + 1 : location,
               *suffix = strrchr(file, '.');
    bool is_in_main_jar = strcmp(file, classes->main_jar) == 0;
    if (!is_in_main_jar && !(suffix && strcmp(suffix, ".jar") == 0)) {
        class->is_own = !starts_with(class->name, "org/springframework/boot/loader/");
        return;
    }
    class->is_own = is_in_own_package(classes, class->name, is_in_main_jar);
    class->package = is_in_main_jar && classes->has_own_prefix && !class->is_own
                         ? merged_name(store, class->name)
                         : jar_name(store, file);
}

static bool fill_class(void *data, uint64_t address, void *value)
{
    const struct classes *classes = data;
    const struct jvm *jvm = classes->jvm;
    struct java_class *class = value;
    char name[NAME_SIZE], location[PATH_SIZE];
    if (!hotspot_class_name(jvm, address, name) || !(class->name = store_text(jvm->store, name)))
        return false;
    class->is_throwable = hotspot_class_extends(jvm, address, "java/lang/Throwable");
    uint64_t mirror = hotspot_class_mirror(jvm, address);
    bool has_location = read_location(jvm, mirror, location);
    class->source_map = hotspot_source_map(jvm, address, name, has_location ? location : NULL);
    if (has_location) {
        place_class(classes, location, class);
    } else {
        class->package = module_of(jvm, mirror, name);
        class->is_own = !class->package && is_in_own_package(classes, name, false);
    }
    return true;
}

static uint64_t stamp_class(void *data, uint64_t address)
{
    return hotspot_class_stamp(((const struct classes *)data)->jvm, address);
}

void hotspot_classes_open(struct classes *classes, struct jvm *jvm)
{
    static const struct cache_type type = {sizeof(struct java_class), stamp_class, fill_class};
    *classes = (struct classes){.jvm = jvm, .by_address = cache_open(jvm->store, &type, classes)};
    read_command(classes);
}

const struct java_class *hotspot_class(const struct classes *classes, uint64_t address)
{
    return address && address % 8 == 0 ? cache_get(classes->by_address, address) : NULL;
}
