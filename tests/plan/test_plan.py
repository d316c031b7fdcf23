from cltrans.plan.formula import Launch, apply, evaluate
from cltrans.plan.variants import HiddenArgument, LaunchPlan, Stage, Variant

SIZE = apply("global_size", 0)
HALVE = Stage(
    requires=(apply("<=", 10, SIZE),),
    arguments=(HiddenArgument("size", SIZE),),
    global_size=(apply("ceil_div", SIZE, 2), apply("global_size", 1), 1),
)
PLAN = LaunchPlan(
    "k", (Variant("quarter", (HALVE, HALVE)), Variant("half", (HALVE,)), Variant("k"))
)


def test_each_stage_sees_the_launch_that_the_one_before_made():
    variant, real = PLAN.choose(Launch((21, 3), (7, 1)))
    assert variant.entry == "quarter"
    assert (real.global_size, real.local_size, real.hidden) == ((6, 3), (7, 1), (21, 11))


def test_the_first_variant_whose_precondition_holds_is_chosen():
    assert [PLAN.choose(Launch((n,)))[0].entry for n in (19, 18, 9)] == ["quarter", "half", "k"]


def test_formulas_print_with_the_parentheses_they_need():
    assert str((SIZE + 1) * 2 // (SIZE * 3)) == "((global_size(0) + 1) * 2) / (global_size(0) * 3)"


def test_a_dimension_that_the_grid_lacks_has_size_one():
    sizes = [evaluate(apply("global_size", at), Launch((5, 7))) for at in (1, 2, -1, -(1 << 70))]
    assert sizes == [7, 1, 1, 1]
