from django.apps import AppConfig


class CodingConfig(AppConfig):
    name = "annotation.coding"

    def ready(self) -> None:
        from annotation.codebooks.editing import questions_changed, revised
        from annotation.coding import hotkeys, items, queue, rounds
        from policyhub.core.accounts import member_removed

        questions_changed.connect(items.request_queue_update)
        revised.connect(hotkeys.keep_hotkeys)
        member_removed.connect(queue.release_leases)
        member_removed.connect(rounds.release_member)
