/* Runs each argument as a script, in a VM and on a thread of its own, and prints its value.
 * Before that, `--set NAME VALUE` sets a variable, and `--fork` starts JavaScriptCore and goes on
 * in a child. */
#include <JavaScriptCore/JavaScript.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_THREADS = 8 };

static pthread_barrier_t together;

static void *evaluate(void *source)
{
    JSGlobalContextRef context = JSGlobalContextCreate(NULL);
    JSStringRef script = JSStringCreateWithUTF8CString(source);
    pthread_barrier_wait(&together);
    JSValueRef value = JSEvaluateScript(context, script, NULL, NULL, 1, NULL);
    if (!value)
        exit(EXIT_FAILURE);
    printf("%g\n", JSValueToNumber(context, value, NULL));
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
