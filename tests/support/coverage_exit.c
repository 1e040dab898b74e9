/* Only in coverage builds: a forked child that ends by _exit would take its counts with it. */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker and gcov choose these names. */
void __gcov_dump(void);
_Noreturn void __real__exit(int status);
_Noreturn void __wrap__exit(int status);

void __wrap__exit(int status)
{
    __gcov_dump();
    __real__exit(status);
}
/* NOLINTEND(bugprone-reserved-identifier) */
