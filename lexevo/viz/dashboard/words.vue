<template>
  <div class="lexevo-words">
    <button
      v-for="word in words"
      :key="word.key"
      :class="{ violates: word.violates }"
      :title="word.title"
      @click="pick(word.concept)"
    >
      <i v-if="word.color" :style="{ background: word.color }"></i>{{ word.text }}
      <small v-if="word.note">{{ word.note }}</small>
    </button>
  </div>
</template>
