"""What a newcomer is told who works from the README alone."""


def test_a_start_that_leaves_a_community_out_names_it(cli):
    model = "bayes prior=0.6 noise=0.05 K=3 communities=town,port,isle mixing=0.1"
    assert "the community 'port'" in cli(f"limit {model} --start town=1,isle=0").refusal


def test_a_typed_map_requires_only_its_formula(cli):
    lines = cli("models map").out.splitlines()
    assert [line.split()[0] for line in lines if line.endswith("required")] == ["f"]
