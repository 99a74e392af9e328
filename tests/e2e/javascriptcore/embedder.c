/* Runs each argument as a script, in a VM and on a thread of its own, and prints its value.
 * Before that, `--set NAME VALUE` sets a variable, `--fork` starts JavaScriptCore and goes on in a
 * child, and `--fork-after SCRIPT` runs a script first. Scripts can call print(text), collect(),
 * and cpuTime() for the seconds of their thread. $SCRIPT_URL names them. */
#include <JavaScriptCore/JavaScript.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 8 };

/* The library exports this, but its header is not installed. */
void JSSynchronousGarbageCollectForDebugging(JSContextRef context);

static pthread_barrier_t together;

static JSValueRef cpu_time(JSContextRef context, JSObjectRef function, JSObjectRef self,
                           size_t count, const JSValueRef *arguments, JSValueRef *exception)
{
    (void)function, (void)self, (void)count, (void)arguments, (void)exception;
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return JSValueMakeNumber(context, (double)now.tv_sec + (double)now.tv_nsec / 1e9);
}

static JSValueRef print(JSContextRef context, JSObjectRef function, JSObjectRef self, size_t count,
                        const JSValueRef *arguments, JSValueRef *exception)
{
    (void)function, (void)self;
    char text[1024];
    JSStringRef string = count ? JSValueToStringCopy(context, arguments[0], exception) : NULL;
    if (string) {
        JSStringGetUTF8CString(string, text, sizeof text);
        JSStringRelease(string);
        puts(text);
        fflush(stdout);
    }
    return JSValueMakeUndefined(context);
}

static JSValueRef collect(JSContextRef context, JSObjectRef function, JSObjectRef self,
                          size_t count, const JSValueRef *arguments, JSValueRef *exception)
{
    (void)function, (void)self, (void)count, (void)arguments, (void)exception;
    JSSynchronousGarbageCollectForDebugging(context);
    return JSValueMakeUndefined(context);
}

static void define(JSContextRef context, const char *name, JSObjectCallAsFunctionCallback call)
{
    JSStringRef string = JSStringCreateWithUTF8CString(name);
    JSObjectSetProperty(context, JSContextGetGlobalObject(context), string,
                        JSObjectMakeFunctionWithCallback(context, string, call), 0, NULL);
    JSStringRelease(string);
}

static void *evaluate(void *source)
{
    JSGlobalContextRef context = JSGlobalContextCreate(NULL);
    define(context, "cpuTime", cpu_time);
    define(context, "collect", collect);
    define(context, "print", print);
    JSStringRef script = JSStringCreateWithUTF8CString(source);
    const char *name = getenv("SCRIPT_URL");
    JSStringRef url = JSStringCreateWithUTF8CString(name ? name : "app://embedded.js");
    pthread_barrier_wait(&together);
    JSValueRef value = JSEvaluateScript(context, script, NULL, url, 1, NULL);
    if (!value)
        exit(EXIT_FAILURE);
    printf("%g\n", JSValueToNumber(context, value, NULL));
    JSStringRelease(url);
    JSStringRelease(script);
    JSGlobalContextRelease(context);
    return NULL;
}

static void go_on_in_a_child(void)
{
    JSStringRelease(JSStringCreateWithUTF8CString(""));
    int status = 1;
    pid_t child = fork();
    if (child != 0)
        exit(waitpid(child, &status, 0) == child && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

int main(int count, char **arguments)
{
    int first = 1;
    if (count > 3 && !strcmp(arguments[1], "--set")) {
        setenv(arguments[2], arguments[3], 1);
        first = 4;
    } else if (count > 1 && !strcmp(arguments[1], "--fork")) {
        go_on_in_a_child();
        first = 2;
    } else if (count > 2 && !strcmp(arguments[1], "--fork-after")) {
        pthread_barrier_init(&together, NULL, 1);
        evaluate(arguments[2]);
        pthread_barrier_destroy(&together);
        fflush(stdout);
        go_on_in_a_child();
        first = 3;
    }
    int scripts = count - first;
    if (scripts < 1 || scripts > MOST_THREADS)
        return EXIT_FAILURE;

    pthread_t threads[MOST_THREADS];
    pthread_barrier_init(&together, NULL, (unsigned)scripts);
    for (int i = 0; i < scripts; i++)
        pthread_create(&threads[i], NULL, evaluate, arguments[first + i]);
    for (int i = 0; i < scripts; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}
