import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("codebooks", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("recipe", models.CharField(max_length=30)),
                ("seed", models.PositiveBigIntegerField()),
                ("revision", models.PositiveIntegerField(help_text="The codebook's, when it was trained.")),
                ("trained_on", models.PositiveIntegerField(help_text="Units with a final answer.")),
                ("label_ids", models.JSONField(help_text="The columns of its prediction matrix.")),
                (
                    "scores",
                    models.JSONField(
                        help_text="For each dimension: micro and macro F1, and what they rest on."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "codebook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="codebooks.codebook",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Loop",
            fields=[
                (
                    "codebook",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="loop",
                        serialize=False,
                        to="codebooks.codebook",
                    ),
                ),
                (
                    "retrain_every",
                    models.PositiveIntegerField(
                        default=20,
                        help_text="With 0, a model is trained only when you ask for one.",
                        verbose_name="Retrain after this many new final answers",
                    ),
                ),
                (
                    "changes_seen",
                    models.PositiveBigIntegerField(default=0, help_text="`Queue.changes` at the last run."),
                ),
                (
                    "live",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="modeling.modelversion",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(fields=("codebook", "number"), name="version_number"),
        ),
    ]
