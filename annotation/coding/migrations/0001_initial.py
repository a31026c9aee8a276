import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("codebooks", "0001_initial"),
        ("corpus", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Queue",
            fields=[
                (
                    "codebook",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="queue",
                        serialize=False,
                        to="codebooks.codebook",
                    ),
                ),
                ("sample_every", models.PositiveSmallIntegerField(default=5)),
                ("served", models.PositiveBigIntegerField(default=0)),
                (
                    "changes",
                    models.PositiveBigIntegerField(
                        default=0, help_text="Final answers made or changed so far."
                    ),
                ),
                ("ranking", models.PositiveBigIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Draw",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "frontier",
                    models.FloatField(
                        default=0, help_text="The least it has reached: see `sample._frontier`."
                    ),
                ),
                (
                    "ready",
                    models.BooleanField(
                        default=False, help_text="Its items are hidden until all are written."
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="draws", to="corpus.import"
                    ),
                ),
                (
                    "codebook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="draws",
                        to="codebooks.codebook",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("random_key", models.FloatField()),
                ("round", models.PositiveSmallIntegerField(default=1)),
                ("answers_wanted", models.PositiveSmallIntegerField(default=1)),
                (
                    "vacancies",
                    models.PositiveSmallIntegerField(default=1, help_text="How many more answers it needs."),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("disputed", "Disputed"),
                            ("final", "Final"),
                            ("retired", "Retired"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                (
                    "codebook",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="codebooks.codebook",
                    ),
                ),
                (
                    "draw",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="coding.draw",
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="corpus.unit",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FinalAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("labels", models.JSONField()),
                (
                    "source",
                    models.CharField(
                        choices=[("answers", "Answers"), ("import", "Import"), ("reviewer", "Reviewer")],
                        max_length=10,
                    ),
                ),
                ("revision", models.PositiveIntegerField()),
                ("imported", models.BooleanField(help_text="With `revision`, tells which labels it judged.")),
                ("blind", models.BooleanField()),
                (
                    "dimension",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="codebooks.dimension",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="finals",
                        to="coding.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("labels", models.JSONField(help_text="A `scheme.Choice`.")),
                ("revision", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="corpus.import",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="coding.item",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("labels", models.JSONField(help_text="A `scheme.Choice`.")),
                ("revision", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "key",
                    models.UUIDField(help_text="Made by the sender, so that a retry is harmless.", null=True),
                ),
                ("round", models.PositiveSmallIntegerField(default=1)),
                ("seconds", models.FloatField(null=True)),
                (
                    "reason",
                    models.CharField(
                        choices=[("sample", "Random sample"), ("ranking", "Ranking"), ("import", "Imported")],
                        max_length=10,
                    ),
                ),
                ("suggested", models.JSONField(help_text="Null if the answer was blind.", null=True)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="corpus.import",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="answers", to="coding.item"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                ("skipped", models.BooleanField(default=False)),
                (
                    "reason",
                    models.CharField(
                        choices=[("sample", "Random sample"), ("ranking", "Ranking"), ("import", "Imported")],
                        max_length=10,
                    ),
                ),
                ("suggested", models.JSONField(null=True)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leases",
                        to="coding.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rank",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ranking", models.PositiveBigIntegerField()),
                ("place", models.PositiveIntegerField()),
                ("suggested", models.JSONField()),
                (
                    "codebook",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="codebooks.codebook",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="coding.item"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["draw", "state"], name="item_state"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("vacancies__gt", 0)),
                fields=["codebook", "random_key"],
                name="item_waiting",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("unit", "codebook"), name="one_item_per_pair"),
        ),
        migrations.AddConstraint(
            model_name="finalanswer",
            constraint=models.UniqueConstraint(fields=("item", "dimension"), name="one_final_answer"),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(fields=("annotator", "key"), name="one_answer_per_submit"),
        ),
        migrations.AddIndex(
            model_name="lease",
            index=models.Index(fields=["annotator", "skipped"], name="lease_holder"),
        ),
        migrations.AddConstraint(
            model_name="lease",
            constraint=models.UniqueConstraint(fields=("item", "annotator"), name="one_lease_each"),
        ),
        migrations.AddIndex(
            model_name="rank",
            index=models.Index(fields=["codebook", "ranking", "place"], name="rank_order"),
        ),
    ]
