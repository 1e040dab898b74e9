#include "patrol/crew.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/json.h"

typedef struct reeve_running_job {
    LIST_ENTRY(reeve_running_job) link;
    pid_t pid;
    int answer; /* a file in memory, so that a job never waits for the runner */
    char component[];
} running_job;

void reeve_crew_answer(reeve_crew *crew, json_t *message)
{
    json_dumpf(message, crew->answers, JSON_COMPACT);
    fputc('\n', crew->answers);
    fflush(crew->answers);
    json_decref(message);
}

void reeve_crew_answer_error(reeve_crew *crew, const char *component, const char *text)
{
    reeve_crew_answer(crew, json_pack("{so* so}", "component",
                                      component ? reeve_json_text(component) : NULL, "error",
                                      reeve_json_text(text)));
}

static _Noreturn void do_job(const reeve_crew *crew, reeve_job *job, reeve_task task, int file)
{
    close(fileno(crew->answers));
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    json_t *result = reeve_job_run(job, task);
    json_object_set_new(result, "component", json_string(job->component->name));
    FILE *output = fdopen(file, "w");
    _exit(output && json_dumpf(result, output, JSON_COMPACT) == 0 && fputc('\n', output) != EOF &&
                  fflush(output) == 0
              ? EXIT_SUCCESS
              : EXIT_FAILURE);
}

void reeve_crew_start(reeve_crew *crew, reeve_job job, reeve_task task)
{
    const reeve_component *component = job.component;
    size_t size = strlen(component->name) + 1;
    running_job *running = malloc(sizeof *running + size);
    int file = running ? memfd_create("answer", MFD_CLOEXEC) : -1;
    pid_t pid = file >= 0 ? fork() : -1;
    if (pid == 0) {
        do_job(crew, &job, task, file);
    }
    if (pid < 0) {
        reeve_crew_answer_error(crew, component->name, strerror(errno));
        if (file >= 0) {
            close(file);
        }
        free(running);
        return;
    }
    *running = (running_job){.pid = pid, .answer = file};
    memcpy(running->component, component->name, size);
    LIST_INSERT_HEAD(&crew->jobs, running, link);
}

bool reeve_crew_is_busy(const reeve_crew *crew, const char *component)
{
    const running_job *job = LIST_FIRST(&crew->jobs);
    while (job && strcmp(job->component, component) != 0) {
        job = LIST_NEXT(job, link);
    }
    return job != NULL;
}

static void forward(reeve_crew *crew, int file)
{
    char bytes[BUFSIZ];
    lseek(file, 0, SEEK_SET);
    for (ssize_t count; (count = read(file, bytes, sizeof bytes)) > 0;) {
        fwrite(bytes, 1, (size_t)count, crew->answers);
    }
    fflush(crew->answers);
}

static void forget(running_job *job)
{
    LIST_REMOVE(job, link);
    close(job->answer);
    free(job);
}

void reeve_crew_reap(reeve_crew *crew)
{
    for (running_job *job = LIST_FIRST(&crew->jobs), *next; job; job = next) {
        next = LIST_NEXT(job, link);
        int status;
        if (waitpid(job->pid, &status, WNOHANG) != job->pid) {
            continue;
        }
        if (status == 0) {
            forward(crew, job->answer);
        } else {
            reeve_crew_answer_error(crew, job->component,
                                    "the process that ran the probes crashed");
        }
        forget(job);
    }
}

void reeve_crew_forget(reeve_crew *crew)
{
    for (running_job *job = LIST_FIRST(&crew->jobs), *next; job; job = next) {
        next = LIST_NEXT(job, link);
        forget(job);
    }
}
