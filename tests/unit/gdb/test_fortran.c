#include "unit.h"

#include "node/gdb/fortran.h"

static void assert_as_c(const char *text, const char *expected)
{
    AUTO(free) char *found = fortran_as_c(text);
    assert_string_equal(found ? found : "(none)", expected);
}

TEST(an_expression_with_a_reserved_name_is_spelt_as_c)
{
    assert_as_c("RANK .EQ. 2 .and. grid%size>1.5D-3", "rank == 2 && grid.size>1.5e-3");
    assert_as_c(".not. (rank.lt.1)", "! (rank<1)");
}

TEST(an_intrinsic_and_other_names_need_no_translation)
{
    assert_as_c("size(u) > 1", "(none)");
    assert_as_c("my_rank .eq. ranks", "(none)");
    assert_null(fortran_find_reserved("name == 'rank'").data);
}

TEST(what_c_would_read_otherwise_is_not_translated)
{
    assert_as_c("u(rank) > 0", "(none)");
    assert_as_c("rank**2 > 3", "(none)");
    assert_as_c(".not. rank == 2", "(none)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_expression_with_a_reserved_name_is_spelt_as_c),
        cmocka_unit_test(an_intrinsic_and_other_names_need_no_translation),
        cmocka_unit_test(what_c_would_read_otherwise_is_not_translated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
